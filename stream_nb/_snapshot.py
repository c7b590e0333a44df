"""The snapshot file: an uncompressed zip of `manifest.json` and `.npy` arrays.

The zip's CRC-32 of each member is the checksum. docs/formats.md lists the contents.
"""

import json
import math
import uuid
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Annotated, Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arrays import read_array
from ._decay import Clock
from ._kernel import CLASS, RECEIPT
from ._ledger import empty_ledger, read_ledger
from ._recipe import FEATURES_VERSION, changed
from ._state import KINDS, State
from ._sync import sync_file, sync_folder

FORMAT_VERSION = 2
TEMPORARY = ".tmp"

_ARRAYS: dict[str, DTypeLike] = {"classes": CLASS, "names": "u1", "sizes": "<u4", "counts": "<f8"}
_WEAK = "weak/"  # before the names of the weak table's arrays
_Label = str | bool | int | float
_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e308)]


class SnapshotError(ValueError):
    """A snapshot cannot be used. The message says why."""


class DamagedSnapshotError(SnapshotError):
    """A snapshot is cut short, altered, or no snapshot at all."""


@dataclass
class Snapshot:
    model: str  # the class's name
    parameters: dict[str, Any]  # its constructor's arguments
    state: State
    stream: dict[str, Any] = field(default_factory=dict)  # a trainer's positions and tallies
    ledger: NDArray[Any] = field(default_factory=empty_ledger)

    def parameters_with(self, **changes: object) -> dict[str, Any]:
        """The constructor's arguments after these changes, as loading with them would have it."""
        return changed(self.parameters, changes)


class _Table(msgspec.Struct, kw_only=True):
    """The fields of a `State` that describe one table, but for its arrays."""

    labels: list[_Label]
    evicted: Annotated[int, msgspec.Meta(ge=0)]
    sample: list[tuple[str, _Label, _Amount, _Amount]]
    threshold: _Amount
    scales: Annotated[list[_Amount], msgspec.Meta(min_length=3, max_length=3)]
    lengths: Annotated[list[_Amount], msgspec.Meta(min_length=3, max_length=3)]
    countdown: Annotated[int, msgspec.Meta(ge=-(2**31), le=2**31)]
    short_texts: bool = False


class _Manifest(_Table, kw_only=True):
    """Here and in `_Table`, the defaults are for format 1."""

    format_version: int
    features_version: int
    model: str
    parameters: dict[str, Any]
    stream: dict[str, Any]
    clock: Clock | None
    unit: _Amount | None = None
    weak: _Table | None = None
    blend: tuple[_Amount, Annotated[float, msgspec.Meta(ge=-1, le=1e308)]] = (1.0, 0.0)


def save(snapshot: Snapshot, path: Path) -> None:
    """Replace `path` atomically and durably; on failure it is left as it was."""
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{TEMPORARY}")
    try:
        with temporary.open("xb") as file:
            write(snapshot, file)
            file.flush()
            sync_file(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    sync_folder(path.parent)


def write(snapshot: Snapshot, file: IO[bytes]) -> None:
    state, parameters = snapshot.state, dict(snapshot.parameters)
    for label in state.all_labels():
        if not isinstance(label, _Label):
            raise TypeError(f"only str, int, float and bool labels can be saved, not {label!r}")
    if isinstance(parameters.get("priors"), Mapping):  # JSON would turn its keys into strings
        parameters["priors"] = list(parameters["priors"].items())
    manifest = {
        "format_version": FORMAT_VERSION,
        "features_version": state.features_version,
        "model": snapshot.model,
        "parameters": parameters,
        "stream": snapshot.stream,
        **_table_fields(state),
        "clock": state.clock and vars(state.clock),
        "unit": state.unit,
        "weak": state.weak and _table_fields(state.weak),
        "blend": state.blend,
    }
    arrays = {name: getattr(state, name) for name in _ARRAYS}
    if state.weak:
        arrays |= {_WEAK + name: getattr(state.weak, name) for name in _ARRAYS}
    arrays |= {"receipts": state.receipts, "ledger": snapshot.ledger}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest, default=np.generic.item))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def _table_fields(table: State | _Table) -> dict[str, Any]:
    return {name: getattr(table, name) for name in _Table.__struct_fields__}


def read(file: IO[bytes], name: object) -> Snapshot:
    """Read and verify a snapshot. `name` is for error messages."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(_member(archive, "manifest.json"))
            _check_versions(manifest, name)
            return _read_parts(archive, msgspec.convert(manifest, _Manifest))
    except (SnapshotError, MemoryError):
        raise
    except Exception as error:  # zipfile and numpy answer bad bytes with a dozen types of error
        raise DamagedSnapshotError(f"{name} is damaged or is not a snapshot: {error}") from error


def _check_versions(manifest: dict[str, Any], name: object) -> None:
    for key, ours in (("format_version", FORMAT_VERSION), ("features_version", FEATURES_VERSION)):
        if manifest[key] > ours:
            raise SnapshotError(
                f"{name} has {key.replace('_', ' ')} {manifest[key]}, but this stream-nb reads "
                f"up to {ours}. Upgrade stream-nb to use it."
            )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    # Stored members only, so reading takes no more memory than the file is long.
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed")
    return archive.read(name)


def _read_parts(archive: zipfile.ZipFile, manifest: _Manifest) -> Snapshot:
    state = _read_table(archive, manifest, "")
    state.features_version, state.blend = manifest.features_version, manifest.blend
    state.clock, state.unit = manifest.clock, manifest.unit
    if manifest.weak:
        state.weak = _read_table(archive, manifest.weak, _WEAK)
        state.weak.clock = state.clock
    if manifest.format_version >= 2:
        state.receipts = read_array(_member(archive, "receipts.npy"), "receipts", RECEIPT)
    parameters = manifest.parameters
    if isinstance(parameters.get("priors"), list):
        parameters["priors"] = dict(parameters["priors"])
    ledger = read_ledger(_member(archive, "ledger.npy"), manifest.format_version, manifest.stream)
    return Snapshot(manifest.model, parameters, state, manifest.stream, ledger)


def _read_table(archive: zipfile.ZipFile, table: _Table, prefix: str) -> State:
    parts = _table_fields(table)
    for name, dtype in _ARRAYS.items():
        member = _member(archive, f"{prefix}{name}.npy")
        parts[name] = read_array(member, prefix + name, dtype, 2 if name == "counts" else 1)
    state = State(**parts)
    labels = set(state.labels)
    if not (
        len(labels) == len(state.labels) == len(state.classes)
        and labels.issuperset(label for _, label, _, _ in state.sample)
        and state.counts.shape == (len(state.sizes), len(labels))
        and 0 <= state.counts.min(initial=0) <= state.counts.max(initial=0) < math.inf
        and np.isfinite(state.classes.view("<f8")).all()
        and state.sizes.all()
        and state.sizes.sum() == len(state.names)
        and np.isin(state.kinds(), list(map(ord, KINDS))).all()
    ):
        raise ValueError("its parts do not fit together")
    str(state.names.data, "utf-8", "surrogatepass")  # raises unless the names are text
    return state
