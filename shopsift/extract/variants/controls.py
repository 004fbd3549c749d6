"""Finds the lists and radio buttons with which a visitor chooses among a product's variants."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lxml.etree import _Element as Element

from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.values.text import clean, text_of

# This names the choice where the page does not.
UNNAMED = "Variant"
_MOST_CONTROLS, _MOST_INPUTS, _BEFORE, _AFTER = 30, 500, 15, 200
_NO_VALUE = ("", "-1")
_NO_CHOICE = re.compile(r"quantity|qty|rating|score|sort|orderby|currency|lang|country", re.I)


class Choice(NamedTuple):
    text: str
    # This is the `option` or the `input`, and `label` is the element that shows the text.
    element: Element
    label: Element

    @property
    def value(self) -> str:
        return self.element.get("value", self.text)

    @property
    def is_chosen(self) -> bool:
        return "selected" in self.element.attrib or "checked" in self.element.attrib


class Control(NamedTuple):
    label: str
    choices: list[Choice]
    # This is the name of the form's field.
    name: str
    # This is the text of a list's first item if that has no value, such as "Choose" or "None".
    prompt: str
    is_required: bool


def own_controls(layout: Layout) -> list[Control]:
    """Return the controls of the page's own product that offer at least two choices."""
    found = []
    for element, name, choices in islice(_controls(layout), _MOST_CONTROLS):
        distance = layout.position(element) - layout.heading_position
        parent = element.getparent()
        if len(choices) < 2 or _NO_CHOICE.search(name) or not -_BEFORE < distance < _AFTER:
            continue
        if parent is None or not layout.rejection(parent):
            label = label_of(element, layout)
            found.append(Control(label, choices, name, _prompt(element), _is_required(element)))
    return found


def options_of(select: Element) -> list[Choice]:
    """Return a list's choices, without the one that only asks the visitor to choose."""
    choices = (Choice(clean(text_of(each), 200), each, each) for each in select.iter("option"))
    return [each for each in choices if each.text and each.value not in _NO_VALUE]


def label_of(control: Element, layout: Layout) -> str:
    """Return what a list or a group of radio buttons is called, such as "Size"."""
    texts = []
    if control.tag == "select" and (label := _label_for(control)) is not None:
        texts.append(next((each for each in label.itertext() if each.strip()), ""))
    # Otherwise it is the text before the control, which may be followed by the chosen value.
    position = layout.position(control)
    before = layout.texts[max(position - 2, layout.heading_position + 1) : position]
    texts += [each for each in before if ":" in each] + before[::-1]
    labels = (clean(str(each)).partition(":")[0].strip(" *") for each in texts)
    return next((each for each in labels if re.fullmatch(r"[^\W\d]\D{0,40}", each)), UNNAMED)


def _prompt(control: Element) -> str:
    first = next(control.iter("option"), None)
    return clean(text_of(first)) if first is not None and first.get("value") in _NO_VALUE else ""


def _is_required(control: Element) -> bool:
    around = [control, *islice(control.iterancestors(), 4)]
    return "required" in control.attrib or any("required" in e.get("class", "") for e in around)


def _controls(layout: Layout) -> Iterator[tuple[Element, str, list[Choice]]]:
    document = layout.document
    for select in document.selects:
        if "multiple" not in select.attrib:
            yield select, select.get("name") or select.get("id", ""), options_of(select)
    groups: dict[tuple[Element | None, str], list[Element]] = {}
    inputs = (each for each in document.buttons_and_inputs if each.tag == "input")
    for each in islice(inputs, _MOST_INPUTS):
        if each.get("type") == "radio" and each.get("name"):
            form = next(each.iterancestors("form"), None)
            groups.setdefault((form, each.get("name", "")), []).append(each)
    for (_, name), buttons in groups.items():
        labelled = ((each, _label_for(each)) for each in buttons)
        choices = [
            Choice(text, each, label)
            for each, label in labelled
            if label is not None and (text := clean(text_of(label) or label.get("title", ""), 200))
        ]
        yield buttons[0], name, choices


def _label_for(control: Element) -> Element | None:
    for block in islice(control.iterancestors(), 3):
        if block.tag == "label":
            return block
        for label in islice(block.iter("label"), 100) if control.get("id") else ():
            if label.get("for") == control.get("id"):
                return label
    return None
