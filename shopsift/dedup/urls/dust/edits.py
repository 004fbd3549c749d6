"""The changes to an address that a URL rule can make, and those that would explain two twins."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import unquote

from rapidfuzz.distance import Postfix, Prefix

from shopsift.dedup.urls.patterns import UrlParts, language_folder, name_of, selects_pages

_TRAIL_STEP = re.compile(r"_|%2F|%2C")
_PATH_PIECE = re.compile(r"[/.][^/.]*")


class Action(StrEnum):
    """In the order in which they are applied."""

    MIRROR = "mirror"
    REPLACE = "replace"
    FOLDERS = "folders"
    SEGMENT = "segment"
    DROP = "drop"
    FIX = "fix"
    TRAIL = "trail"


class Edit(NamedTuple):
    action: Action
    # An origin, a part of a path, a segment's number or a parameter's name.
    subject: str = ""
    # What takes its place; for a segment the path's depth; for `DROP` the one value, if any.
    detail: str = ""

    @property
    def takes_any_path(self) -> bool:
        return self.action in (Action.FOLDERS, Action.SEGMENT)

    def apply(self, address: UrlParts) -> tuple[UrlParts, str] | None:
        """The edited address and the value that it has lost; None where the edit does not fit."""
        if self.action == Action.MIRROR:
            fits = address.origin == self.subject
            return (address._replace(origin=self.detail), self.subject) if fits else None
        if self.action in (Action.DROP, Action.FIX, Action.TRAIL):
            return self._on_query(address)
        path, lost = self._on_path(address.path)
        return None if path == address.path else (address._replace(path=path), lost)

    def _on_query(self, address: UrlParts) -> tuple[UrlParts, str] | None:
        values = address.values(self.subject)
        if not values or (self.detail and values != [self.detail]):
            return None
        lost = ",".join(values)
        kept = [each for each in address.parameters if name_of(each) != self.subject]
        if self.action == Action.FIX:
            kept.append(f"{self.subject}=*")
        elif self.action == Action.TRAIL:
            last = _TRAIL_STEP.split(lost)[-1]
            if last == lost:
                return None
            kept.append(f"{self.subject}={last}")
            lost = lost.removesuffix(last)
        return address._replace(parameters=tuple(sorted(kept, key=name_of))), lost

    def _on_path(self, path: str) -> tuple[str, str]:
        if self.action == Action.FOLDERS:
            language = language_folder(path)
            end = max(path.rstrip("/").rfind("/"), len(language))
            return language + path[end:], path[len(language) : end]
        if self.action == Action.SEGMENT:
            segments, number = path.split("/"), int(self.subject)
            if len(segments) != int(self.detail) + 1 or not segments[number]:
                return path, ""
            return "/".join([*segments[:number], "*", *segments[number + 1 :]]), segments[number]
        # A part is written between `^` for the path's start, `$` for its end, or else whole pieces.
        marked, part = f"^{path}$", re.escape(self.subject)
        edited = re.sub(rf"{part}(?![^/.$])", lambda _: self.detail, marked, count=1)
        return "/" + edited.removeprefix("^").removesuffix("$").removeprefix("/"), self.subject

    def in_words(self) -> str:
        subject, detail = unquote(self.subject), unquote(self.detail)
        if self.action == Action.REPLACE:
            where = "start" if subject[0] == "^" else "end" if subject[-1] == "$" else "middle"
            old, new = subject.strip("^$"), detail.strip("^$")
            meaning = f"is the same as {new}" if new else "means nothing"
            return f"{old} at the {where} of the path {meaning}"
        return {
            Action.MIRROR: f"{subject} is a mirror of {detail}",
            Action.FOLDERS: "only the last part of the path counts, and not its folders",
            Action.SEGMENT: f"part {subject} of a path of {detail} parts may be anything",
            Action.DROP: f"the parameter {subject}{'=' * bool(detail)}{detail} means nothing",
            Action.FIX: f"the parameter {subject} must be there, but may have any value",
            Action.TRAIL: f"only the last step of the parameter {subject} counts",
        }[self.action]


def edits_between(one: UrlParts, other: UrlParts, *, of_products: bool) -> Iterator[list[Edit]]:
    """For each difference, the edits that would remove it: the widest first, then its fallbacks.

    A path has rival explanations, which come as differences of their own.
    """
    if one.origin != other.origin:
        main, mirror = sorted((one.origin, other.origin), key=lambda o: (o[4] != "s", len(o), o))
        yield [Edit(Action.MIRROR, mirror, main)]
    if one.path != other.path:
        yield from ([edit] for edit in _path_edits(one, other))
    for name in dict.fromkeys(map(name_of, one.parameters + other.parameters)):
        ours, theirs = ",".join(one.values(name)), ",".join(other.values(name))
        if one.values(name) == other.values(name):
            continue
        wide, narrow = Edit(Action.DROP, name), Edit(Action.DROP, name, ours or theirs)
        if ours and theirs:
            is_trail = _TRAIL_STEP.split(ours)[-1] == _TRAIL_STEP.split(theirs)[-1]
            yield [Edit(Action.TRAIL, name)] if is_trail else [wide, Edit(Action.FIX, name)]
        elif selects_pages(name) and not of_products:
            # That a listing's first page has two addresses says nothing of its other pages.
            yield [narrow] if narrow.detail else []
        else:
            yield [wide, narrow] if narrow.detail else [wide]


def _path_edits(one: UrlParts, other: UrlParts) -> Iterator[Edit]:
    rivals = [Edit(Action.FOLDERS)]
    ours, theirs = one.path.split("/"), other.path.split("/")
    if len(ours) == len(theirs) and len(one.segments) > 1:
        numbers = (n for n, segment in enumerate(ours) if segment != theirs[n])
        rivals.append(Edit(Action.SEGMENT, str(next(numbers)), str(len(ours) - 1)))
    for edit in (*rivals, _replacement(one.path, other.path)):
        if len({(edit.apply(each) or [each])[0].path for each in (one, other)}) == 1:
            yield edit


def _replacement(one: str, other: str) -> Edit:
    """The edit that turns the longer path into the shorter."""
    short, long = (
        _PATH_PIECE.findall(path) for path in sorted((one, other), key=lambda p: (len(p), p))
    )
    start = Prefix.similarity(short, long)
    end = Postfix.similarity(short[start:], long[start:])
    # A last slash is part of the path's end.
    end -= end == 1 and long[-1] == "/"
    old, new = ("".join(pieces[start : len(pieces) - end]) for pieces in (long, short))
    before, after = ("", "$") if not end else ("" if start else "^", "")
    return Edit(Action.REPLACE, f"{before}{old}{after}", f"{before}{new}{after}")
