"""Search has the same terms where PyStemmer has no wheel, and the stemmers run in Python."""

from importlib import import_module

from shopsift.search import terms

TEXT = """piimad piima särkide punased kohvimasinale öösärgid lastele klappidega kingadest
    running shoes batteries generously organised кроссовки молока детские чёрными"""


def test_the_stemmers_in_python_give_the_same_terms(monkeypatch):
    expected = [terms._words.__wrapped__(word) for word in TEXT.split()]
    for name in list(terms._STEMMERS):
        in_python = getattr(
            import_module(f"snowballstemmer.{name}_stemmer"), f"{name.title()}Stemmer"
        )
        monkeypatch.setitem(terms._STEMMERS, name, in_python())
    assert [terms._words.__wrapped__(word) for word in TEXT.split()] == expected
