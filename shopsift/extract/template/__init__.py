"""Learning a shop's template from its product pages, and correcting single pages by it.

Each page gives `evidence`, the `learner` makes a template of many pages' evidence, and `correction`
applies the template to a page's offers. Only the first step needs the page itself.
"""
