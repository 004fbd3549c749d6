"""Tracking and session parameters, which canonical keys leave out.

A name is listed only if it belongs to one piece of software, and no shop would choose it for
something else. `ref`, `source`, `sid` and `id` select a product on some shops, so they stay.
"""

import re

_TRACKING = re.compile(
    r"""
    utm_[a-z_]+ | (?:mtm|pk|piwik|matomo)_(?:campaign|source|medium|content|keyword|kwd|cid)
    | hsa_[a-z]+ | gad_(?:source|campaignid) | gclid | gclsrc | dclid | gbraid | wbraid | srsltid
    | _ga | _gl | fbclid | igshid | msclkid | yclid | ysclid | ymclid | _openstat | ttclid | twclid
    | li_fat_id | mc_cid | mc_eid | mkt_tok | _hsenc | _hsmi | __hstc | __hssc | __hsfp | _kx
    | irclickid | cjevent | awc | tduid | omnisendcontactid | ml_subscriber(?:_hash)?
    # Shopify's records of which recommendation or search result was clicked.
    | pr_(?:prod_strat|rec_id|rec_pid|ref_pid|seq) | _pos | _psq | _sid | _ss
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SESSION = re.compile(
    r"phpsessid|jsessionid|aspsessionid[a-z]*|asp\.net_sessionid|oscsid|zenid|ocsessid|force_sid",
    re.IGNORECASE,
)
# A course or a cinema has sessions too, so these names count only with a token for a value.
_MAYBE_SESSION = re.compile(r"session_?id|sess_?id", re.IGNORECASE)
_TOKEN = re.compile(r"(?=.*\d)(?=.*[a-z])[a-z\d]{26,128}", re.IGNORECASE)

PATH_SESSION = re.compile(r";jsessionid=[^/;]*", re.IGNORECASE)


def is_tracking_or_session(name: str, value: str) -> bool:
    """Return whether a query parameter is one of those that cannot change what a page shows."""
    if _TRACKING.fullmatch(name) or _SESSION.fullmatch(name):
        return True
    return bool(_MAYBE_SESSION.fullmatch(name) and _TOKEN.fullmatch(value))
