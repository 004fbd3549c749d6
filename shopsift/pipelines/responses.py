"""Reading the headers and the HTML of a Scrapy response."""

from scrapy.http import Response

from shopsift.extract.html.document import Document


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def document_of(response: Response) -> Document:
    """Parse the response, or raise `PageError`."""
    return Document(response.url, response.body, header(response, "Content-Type"))
