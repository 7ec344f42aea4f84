"""Takes back edits made in place, by their list."""

import hashlib
from pathlib import Path

from pronoun_parity.documents import kinds
from pronoun_parity.documents.batches import read_batches
from pronoun_parity.documents.edit_lists import Pass, keep_only, mark_undone, read_passes
from pronoun_parity.documents.inverting import Inverter
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.originals import original_of
from pronoun_parity.documents.shards import Shard
from pronoun_parity.documents.writing import batch_writer, only_writer, replacing_file
from pronoun_parity.errors import ParityError, require
from pronoun_parity.storage import file_hash


class NotRestored(ParityError):
    """Some files have changed too much for their edits to be taken back."""


def undo(path: Path, *, file_format: str | None = None, encoding: str | None = None) -> list[Pass]:
    """Take back the listed edits, the latest first. Only those of files that cannot be restored stay in the list."""
    require(path.is_file(), f"{path} is not a file. Give the list that `--in-place --edits` wrote.")
    with only_writer(path):
        passes = read_passes(path)
        require(passes or path.stat().st_size, f"{path} lists no edits, so there is nothing to undo.")
        require(
            not passes or any(one.about or "item" not in one.first for one in passes),
            f"{path} is not from --in-place. Its inputs were never changed.",
        )
        keep_only(path, passes)
        restorer = _Restorer(path, ReadOptions(format=file_format, encoding=encoding))
        undone, faults = [], dict[str, str]()
        for one in reversed(read_passes(path)):
            try:
                if one.file not in faults and restorer.take_back(one):
                    undone.append(one)
            except ParityError as error:
                faults[one.file] = str(error)
        keep_only(path, read_passes(path))
    if faults:
        raise NotRestored(
            f"{next(iter(faults.values()))} {len(undone):,} file(s) were restored and {len(faults):,} not, "
            f"whose edits are still in {path}."
        )
    return undone


class _Restorer:
    def __init__(self, edit_list: Path, told: ReadOptions) -> None:
        self._list = edit_list
        self._told = told  # for a list that does not say how its files were read
        # Parquet, Word and compressed files get their contents back, and not their bytes.
        self._restored_to: dict[Path, str] = {}

    def take_back(self, one: Pass) -> bool:
        """Undo one pass. Return False if its edits were never made, or the file was already restored."""
        source = Path(one.file)
        require(source.is_file(), f"{source} is not here. Undo from the folder in which the rewrite ran.")
        state = self._restored_to.pop(source.resolve(), None) or file_hash(source)
        is_in_force = state != one.about.get("before")
        if is_in_force:
            is_intact = not one.about or state == one.about["after"] or _has_only_grown(source, one.about["after"])
            self._restore(one, source, is_intact=is_intact)
        else:
            mark_undone(self._list, one, None)
        if state in (one.about.get("before"), one.about.get("after")):
            self._restored_to[source.resolve()] = one.about["before"]
        return is_in_force

    def _restore(self, one: Pass, source: Path, *, is_intact: bool) -> None:
        if "original" in one.about:
            with replacing_file(source) as temporary:
                temporary.write_bytes(original_of(source, one.about))
                mark_undone(self._list, one, file_hash(temporary))
            return
        inverter = Inverter(one.lines(self._list), source, is_intact=is_intact)
        name = one.about.get("format") or self._told.format or kinds.by_suffix(source)
        name = kinds.WORD_RUNS if name == kinds.WORD else name if inverter.fields else "text"
        shard = Shard(source=source, target=source, format=name)
        options = ReadOptions(
            fields=tuple(one.about.get("fields", inverter.fields)) if name in kinds.OF_RECORDS else (),
            encoding=one.about.get("encoding", self._told.encoding),
            skip_bad_records=True,
        )
        with replacing_file(source) as temporary:
            with batch_writer(shard, options, temporary) as write:
                for batch in read_batches(shard, options):
                    inverses = ((record.number, inverter.inverse(record)) for record in batch.records)
                    write(batch, {number: edits for number, edits in inverses if any(edits)})
            inverter.check_finished()
            mark_undone(self._list, one, file_hash(temporary))


def _has_only_grown(path: Path, earlier_hash: str) -> bool:
    """Whether lines were added to the end of the file that had this hash."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            text = line.rstrip(b"\r\n")
            for piece in (text, line[len(text) :]):
                digest.update(piece)
                if digest.hexdigest() == earlier_hash:
                    return True
    return False
