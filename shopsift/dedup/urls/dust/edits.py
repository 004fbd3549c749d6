"""The changes that a URL rule can make, and those that would explain a pair of duplicate URLs."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import unquote

from rapidfuzz.distance import Postfix, Prefix

from shopsift.dedup.urls.patterns import UrlParts, language_folder, name_of, selects_pages

_STEP_SEPARATOR = re.compile(r"_|%2F|%2C")
_PATH_PIECE = re.compile(r"[/.][^/.]*")


class Action(StrEnum):
    """The kinds of edit, in the order in which they are applied. Rule files store the values."""

    # Replace the origin `subject` with the origin `detail`.
    MIRROR = "mirror"
    # Replace `subject` in the path with `detail`, as DustBuster's substring substitutions do.
    REPLACE = "replace"
    # Keep only the last segment of the path, and its language folder.
    FOLDERS = "folders"
    # Put a wildcard for segment number `subject` in paths of `detail` segments.
    SEGMENT = "segment"
    # Drop the parameter `subject`. With a `detail`, drop it only where it has that value.
    DROP = "drop"
    # Keep the parameter `subject`, but put a wildcard for its value.
    FIX = "fix"
    # Keep only the last step of a breadcrumb trail in the parameter `subject`: `27` of `20_27`.
    TRAIL = "trail"


class Edit(NamedTuple):
    """One change to a URL. `Action` says what `subject` and `detail` mean for each kind."""

    action: Action
    subject: str = ""
    detail: str = ""

    @property
    def matches_any_path(self) -> bool:
        """Whether the edit removes a part of the path whatever that part says."""
        return self.action in (Action.FOLDERS, Action.SEGMENT)

    def apply(self, parts: UrlParts) -> tuple[UrlParts, str] | None:
        """Return the edited URL and the value that it lost, or None if the edit does not fit."""
        if self.action == Action.MIRROR:
            fits = parts.origin == self.subject
            return (parts._replace(origin=self.detail), self.subject) if fits else None
        if self.action in (Action.DROP, Action.FIX, Action.TRAIL):
            return self._on_query(parts)
        path, removed = self._on_path(parts.path)
        return None if path == parts.path else (parts._replace(path=path), removed)

    def _on_query(self, parts: UrlParts) -> tuple[UrlParts, str] | None:
        values = parts.values(self.subject)
        if not values or (self.detail and values != [self.detail]):
            return None
        removed = ",".join(values)
        kept = [each for each in parts.parameters if name_of(each) != self.subject]
        if self.action == Action.FIX:
            kept.append(f"{self.subject}=*")
        elif self.action == Action.TRAIL:
            last = _STEP_SEPARATOR.split(removed)[-1]
            if last == removed:
                return None
            kept.append(f"{self.subject}={last}")
            removed = removed.removesuffix(last)
        return parts._replace(parameters=tuple(sorted(kept, key=name_of))), removed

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
        # The subject matches only whole pieces of the path. A `^` or `$` in it stands for the
        # path's start or end.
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
    """Yield, for each difference between two URLs, the edits that would remove it.

    Each list has the most general edit first, and then narrower ones to try if that is refuted. A
    difference of paths can have several independent explanations, and each gets its own list.
    """
    if one.origin != other.origin:
        # The main origin is the one with https, and then the shorter one.
        main, mirror = sorted(
            (one.origin, other.origin), key=lambda o: (not o.startswith("https"), len(o), o)
        )
        yield [Edit(Action.MIRROR, mirror, main)]
    if one.path != other.path:
        yield from ([edit] for edit in _path_edits(one, other))
    for name in dict.fromkeys(map(name_of, one.parameters + other.parameters)):
        ours, theirs = ",".join(one.values(name)), ",".join(other.values(name))
        if one.values(name) == other.values(name):
            continue
        wide, narrow = Edit(Action.DROP, name), Edit(Action.DROP, name, ours or theirs)
        if ours and theirs:
            same_last_step = _STEP_SEPARATOR.split(ours)[-1] == _STEP_SEPARATOR.split(theirs)[-1]
            yield [Edit(Action.TRAIL, name)] if same_last_step else [wide, Edit(Action.FIX, name)]
        elif selects_pages(name) and not of_products:
            # That a listing's first page has two URLs says nothing about its other pages.
            yield [narrow] if narrow.detail else []
        else:
            yield [wide, narrow] if narrow.detail else [wide]


def _path_edits(one: UrlParts, other: UrlParts) -> Iterator[Edit]:
    """Yield each edit that by itself makes the two paths equal."""
    alternatives = [Edit(Action.FOLDERS)]
    ours, theirs = one.path.split("/"), other.path.split("/")
    if len(ours) == len(theirs) and len(one.segments) > 1:
        numbers = (n for n, segment in enumerate(ours) if segment != theirs[n])
        alternatives.append(Edit(Action.SEGMENT, str(next(numbers)), str(len(ours) - 1)))
    for edit in (*alternatives, _replacement(one.path, other.path)):
        if len({(edit.apply(each) or [each])[0].path for each in (one, other)}) == 1:
            yield edit


def _replacement(one: str, other: str) -> Edit:
    """Return the substitution that turns the longer path into the shorter."""
    short, long = (
        _PATH_PIECE.findall(path) for path in sorted((one, other), key=lambda p: (len(p), p))
    )
    start = Prefix.similarity(short, long)
    end = Postfix.similarity(short[start:], long[start:])
    # A shared trailing slash belongs to the substitution, which is then anchored at the end.
    end -= end == 1 and long[-1] == "/"
    old, new = ("".join(pieces[start : len(pieces) - end]) for pieces in (long, short))
    before, after = ("", "$") if not end else ("" if start else "^", "")
    return Edit(Action.REPLACE, f"{before}{old}{after}", f"{before}{new}{after}")
