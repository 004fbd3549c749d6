"""One key for a picture, at whatever size and through whatever cache a shop serves it."""

import re

_SIZE = r"\d{3,4}x\d{0,4}[wh]?"
_WORDS = "small|medium|large|grande|thumb|thumbs|thumbnail|original|zoom|big|scaled"
_SIZINGS = re.compile(
    # Each begins with one of these characters, and saying so makes the search thrice as quick.
    "(?=[-_/.])(?:{})".format(
        "|".join(
            (
                # Magento's and OpenCart's caches.
                r"/cache(?:/\d)?(?:/(?:small_)?image|/thumbnail)?(?:/\d+x\d*)?(?:/[\da-f]{32})?(?=/)",
                # PrestaShop's /12-large_default/name.jpg.
                r"(?<=\d)-[a-z]+_default\dx|(?<=\d)-[a-z]+_default",
                # A folder for the size, or an image service's options.
                rf"/(?:{_SIZE}|{_WORDS}|cdn-cgi/image/[^/]+|(?:[a-z]_[a-z\d]+,?){{2,8}})(?=/)",
                # WordPress's, OpenCart's and Shopify's endings.
                rf"[-_](?:{_SIZE}|grande|thumb|scaled)(?:@\dx)?(?=(?:\.\w{{3,4}})+$)",
                r"(?:\.(?:jpe?g|png|webp|avif))+$",
            )
        )
    ),
    re.IGNORECASE,
)


def picture_of(image: str) -> str:
    """From an image's host and path."""
    return _SIZINGS.sub("", image.removeprefix("www."))
