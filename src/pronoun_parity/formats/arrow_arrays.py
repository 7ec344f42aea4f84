"""Reads and replaces the strings of nested Arrow arrays. No other value passes through Python, which alters some."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow
import pyarrow.compute
from pyarrow import types

from pronoun_parity.formats.nested import Steps

# By the index of each item that changes: its new texts, each with the steps that lead to it.
Changes = dict[int, list[tuple[Steps, str]]]


def is_json(kind: Any) -> bool:
    """Whether the type is Arrow's JSON, in which `datasets` stores mixed values such as strings and lists."""
    return getattr(kind, "extension_name", "") == "arrow.json"


def is_string(kind: Any) -> bool:
    return types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind)


def _is_list(kind: Any) -> bool:
    is_view = types.is_list_view(kind) or types.is_large_list_view(kind)
    return is_view or types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)


def leaves(path: str, kind: Any) -> Iterator[tuple[str, Any]]:
    """Yield the dotted name and the type of each innermost field."""
    if types.is_struct(kind):
        for child in kind:
            yield from leaves(f"{path}.{child.name}", child.type)
    elif _is_list(kind) or types.is_dictionary(kind):
        yield from leaves(path, kind.value_type)
    else:
        yield path, kind


def strings(array: Any, path: str, is_wanted: Callable[[str], bool]) -> list[Any]:
    """Return what `to_pylist` would, with None for each value that is not text, and without unwanted fields."""
    kind = array.type
    if is_json(kind):
        return [value and json.loads(value) for value in array.storage.to_pylist()]
    if is_string(kind):
        return array.to_pylist()
    if types.is_dictionary(kind):
        return strings(array.dictionary_decode(), path, is_wanted)
    if types.is_struct(kind):
        children = {
            field.name: strings(child, f"{path}.{field.name}", is_wanted)
            for field, child in zip(kind, array.flatten(), strict=True)
            if is_wanted(f"{path}.{field.name}")
        }
        rows = enumerate(array.is_valid().to_pylist())
        return [
            {name: values[row] for name, values in children.items()} if is_valid else None for row, is_valid in rows
        ]
    if _is_list(kind):
        lengths = _lengths(array)
        # PyArrow cannot flatten lists that are all empty if they have an extension type.
        items = iter(strings(array.flatten(), path, is_wanted) if any(lengths) else ())
        return [None if length is None else [next(items) for _ in range(length)] for length in lengths]
    return [None] * len(array)


def with_strings(array: Any, changes: Changes) -> Any:
    """Return an array of the same type, in which only the strings in `changes` differ."""
    kind = array.type
    if types.is_struct(kind):
        return _changed_struct(array, changes)
    if _is_list(kind):
        return _changed_list(array, changes)
    if types.is_dictionary(kind):
        return _changed_dictionary(array, changes)
    storage = array.storage if is_json(kind) else array
    values = storage.to_pylist()
    for index, texts in changes.items():
        values[index] = _changed_json(values[index], texts) if is_json(kind) else texts[0][1]
    changed = pyarrow.array(values, storage.type)
    return pyarrow.ExtensionArray.from_storage(kind, changed) if is_json(kind) else changed


def _lengths(array: Any) -> list[int | None]:
    return pyarrow.compute.list_value_length(array).to_pylist()


def _null_mask(array: Any) -> Any:
    return array.is_null() if array.null_count else None


def _changed_struct(array: Any, changes: Changes) -> Any:
    by_child: dict[str | int, Changes] = defaultdict(lambda: defaultdict(list))
    for index, texts in changes.items():
        for steps, text in texts:
            by_child[steps[0]][index].append((steps[1:], text))
    children = [
        with_strings(array.field(at), by_child[field.name]) if field.name in by_child else array.field(at)
        for at, field in enumerate(array.type)
    ]
    return pyarrow.StructArray.from_arrays(children, fields=list(array.type), mask=_null_mask(array))


def _changed_list(array: Any, changes: Changes) -> Any:
    kind, lengths = array.type, [length or 0 for length in _lengths(array)]
    if types.is_fixed_size_list(kind):  # a null one has its items all the same
        lengths = [kind.list_size] * len(array)
        items = array.values.slice(array.offset * kind.list_size, sum(lengths))
    else:
        items = array.flatten()
    offsets = [0]
    for length in lengths:
        offsets.append(offsets[-1] + length)
    by_item: Changes = defaultdict(list)
    for index, texts in changes.items():
        for steps, text in texts:
            by_item[offsets[index] + int(steps[0])].append((steps[1:], text))
    if types.is_fixed_size_list(kind):
        layout = []
    else:
        layout = [offsets] if types.is_list(kind) or types.is_large_list(kind) else [offsets[:-1], lengths]
        layout = [pyarrow.array(numbers, array.offsets.type) for numbers in layout]
    return type(array).from_arrays(*layout, with_strings(items, by_item), type=kind, mask=_null_mask(array))


def _changed_dictionary(array: Any, changes: Changes) -> Any:
    """Return the dictionary array with its changes. New entries go after the old ones, whose order can matter."""
    kind, indices = array.type, array.indices.to_pylist()
    entries = array.dictionary.to_pylist()
    positions = {entry: position for position, entry in enumerate(entries)}
    for index, ((_, text),) in changes.items():
        if text not in positions:
            positions[text] = len(entries)
            entries.append(text)
        indices[index] = positions[text]
    if len(entries) > 2 ** (kind.index_type.bit_width - 1):  # no room for both old and new
        return pyarrow.array([None if at is None else entries[at] for at in indices], kind.value_type).cast(kind)
    dictionary = pyarrow.array(entries, kind.value_type)
    return pyarrow.DictionaryArray.from_arrays(
        pyarrow.array(indices, kind.index_type), dictionary, ordered=kind.ordered
    )


def _changed_json(stored: str, texts: list[tuple[Steps, str]]) -> str:
    root = [json.loads(stored)]
    for steps, text in texts:
        *path, last = (0, *steps)
        holder: Any = root
        for step in path:
            holder = holder[step]
        holder[last] = text
    return json.dumps(root[0], ensure_ascii=False)
