"""URLs that a crawler should not request: a customer's actions, and files that are not pages.

A shop may sell baskets, tills (`/kassa`) or things for pets (`/lemmikud`, which also means
favourites). So such a word alone only suggests a *customer's page*, which is harmless to look at.
What is never requested takes a verb, or a route that belongs to a shop platform.
"""

import re
from functools import lru_cache
from urllib.parse import unquote

from shopsift.dedup.urls.patterns import url_parts

_VERB = r"add|remove|delete|update|change|clear|lisa|eemalda|dobavit|добавить"
_LISTS = r"""
    cart | shopping[-_]?cart | basket | ostukorv | korzina | корзина | wish[-_]?list | soovikorv
    | soovinimekiri | lemmikud | favou?rites | izbrannoe | избранное | compare | product_compare
    | products-comparison | vordlus | võrdlus | sravnenie | сравнение
"""
_LOGIN = r"""
    log[-_]?in | log[-_]?out | sign[-_]?(?:in|out|up) | registreeru | logi[-_]?sisse
    | logi[-_]?v[aä]lja | sisselogimine | vyhod | выход | password-recovery | lost-password
"""
_ACCOUNT = r"""
    register | vhod | вход | registratsiya | регистрация | auth | account | kassa | order
    | quick-order
"""
_END = r"(?:\.(?:php|html?|aspx?|js))?/?$"
_ROOT = r"^(?:/index\.php)?(?:/[a-z]{2}(?:[-_][a-z]{2})?|/est|/rus|/eng)?"
_ROOT += r"(?:/shop|/store|/e?-?pood|/personal)?/"
_CUSTOMER_PATH = re.compile(
    rf"{_ROOT} (?: {_LISTS} | {_ACCOUNT} ) {_END}", re.IGNORECASE | re.VERBOSE
)
_VERB_PARAMETER = re.compile(rf"(?:^|[-_=])(?:{_VERB}|del|buy|osta)(?:$|[-_=\[])", re.IGNORECASE)
_ACTION_PATH = re.compile(
    rf"""
    {_ROOT} (?: {_LOGIN} ) {_END}
    | {_ROOT} (?: checkouts? | my-account | minu-konto | customer/account | wp-admin
                | wishlist/[^/]+ | account/(?:register|addresses|orders) | cdn-cgi ) (?:/|$)
    | {_ROOT} cart/\d+:\d
    | /(?: {_LISTS} ) (?:/index)? [/_-] (?: {_VERB} ) (?: /|{_END} )
    | /(?: add[-_]?to[-_]?(?:{_LISTS}) | lisa[-_](?:ostu|soovi)?korvi ) (?: /|{_END} )
    | /(?: wp-login | login | logout | checkout ) {_END}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ACTION_PARAMETER = re.compile(
    rf"""
    (?: (?:{_VERB}) [-_]? (?:to|from|2)? [-_]? (?:{_LISTS}) [\w-]* | remove_item | wc-ajax
        | _wpnonce | lisa[-_]?(?:ostu)?korvi | log[-_]?out ) (?:=|$)
    | route= (?: checkout/ | account/ | affiliate/ | product/compare )
    | (?: controller | main_page | dispatch | view | module ) =
      (?: {_LISTS} | {_LOGIN} | {_ACCOUNT} | authentication | my-?account | checkout
          | blockwishlist )
      (?: $ | \. )
    | (?: action | act | do | task | fnc ) = (?: [\w-]*[-_.] )?
      (?: {_VERB} | add_product | add2\w+ | addto\w+ | add[-_]to[-_]\w+ | buy | buy_now | tobasket
          | log[-_]?in | log[-_]?out | register ) (?: $ | [-_]product$ )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FILE = re.compile(
    r"""\.(?: jpe?g | png | gif | webp | avif | svg | ico | bmp | tiff? | pdf | docx? | xlsx?
        | pptx? | odt | ods | zip | rar | 7z | gz | tar | exe | msi | dmg | apk | mp[34] | m4[av]
        | avi | mov | webm | wav | ogg | css | woff2? | ttf | eot | dwg )$""",
    re.IGNORECASE | re.VERBOSE,
)


@lru_cache(maxsize=4096)
def changes_state(key: str) -> bool:
    """Return whether a key acts on a cart or a list, or belongs to a login or a checkout."""
    _, path, quoted = url_parts(key)
    parameters = list(map(unquote, quoted))
    if any(map(_ACTION_PARAMETER.match, parameters)) or _ACTION_PATH.search(unquote(path)):
        return True
    return is_customer_page(key) and any(map(_VERB_PARAMETER.search, parameters))


@lru_cache(maxsize=4096)
def is_customer_page(key: str) -> bool:
    """Return whether a key's path is a word for a cart, a wish list or an account."""
    return bool(_CUSTOMER_PATH.search(unquote(url_parts(key).path)))


def is_action(key: str) -> bool:
    """Return whether a key names a cart, a login or a wish list, or an action on one of them."""
    return changes_state(key) or is_customer_page(key)


def is_file(key: str) -> bool:
    """Return whether a key names a picture, a document or another file that is not a page."""
    return bool(_FILE.search(url_parts(key).path))
