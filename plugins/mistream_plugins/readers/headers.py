"""Finds a table's header row, and which column holds what."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from mistream_plugins.readers.clock import CLOCK
from mistream_plugins.readers.labels import could_be_label, is_conventional, is_name

Row = tuple[int, Sequence[str]]
Columns = dict[str, int]

HEADER_ROWS = 100  # A header is looked for this far down.
# Best first. An utterance's own text comes before that of its turn, which may be repeated on each of its rows.
_HEADERS = {
    "text": "utterance_text utt_text text utterance transcript transcription speech dialogue dialog content message "
    "statement sentence turn_text vol_text volley_text what_was_said said words spoken_text verbatim line_text",
    "speaker": "speaker speaker_name speaker_label interlocutor speaker_id who spk talker name person author "
    "participant",
    "role": "role speaker_role speaker_type",
    "session": "session session_id session_name session_number session_no transcript_id conv_id conversation "
    "conversation_id dialogue_id dialog_id interview interview_id recording recording_id file filename file_name",
    "case": "participant_id participant client_id patient_id case_id case subject_id study_id",
    "turn": "turn turn_id turn_number turn_no turn_index volley volley_id volley_number conv_vol_idx corp_vol_idx "
    "index",
    "start": "start start_time start_ms begin begin_time timestamp time timecode onset",
    "end": "end end_time end_ms stop offset",
    "codes": "codes code misc_codes misc_code miti_codes miti_code miti4 miti_4 misc miti t2_label_gt behavior_code "
    "behaviour_code behavior_codes behaviour_codes human_codes human_code",
    "coder": "annotator_id annotator coder coder_id rater rater_id",
    "utterance": "utterance_id",
}
_UNITS = re.compile(r"\((?:s|sec|secs|seconds|[hms:]{4,8})\)|[ _](?:s|sec|seconds)$")
_CLOCK = re.compile(rf"[\[(]?{CLOCK}[\])]?")


def header_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", _UNITS.sub("", header.strip().casefold()))


_KEYS = {field: [header_key(name) for name in names.split()] for field, names in _HEADERS.items()}


def _is_numbers(rows: Sequence[Row], place: int) -> bool:
    values = [cells[place] for _, cells in rows if place < len(cells) and cells[place]]
    return bool(values) and all(value.replace(".", "").isdecimal() for value in values)


def _columns(cells: Sequence[str], chosen: Mapping[str, str], below: Sequence[Row] = ()) -> Columns:
    places = {header_key(cell): place for place, cell in reversed(list(enumerate(cells))) if 0 < len(cell) < 200}
    columns = {}
    for field, name in chosen.items():
        if (place := places.get(header_key(name), int(name) - 1 if name.isdecimal() else -1)) >= 0:
            columns[field] = place
    for field, keys in _KEYS.items():
        free = [places[key] for key in keys if key in places and places[key] not in columns.values()]
        if field == "text":  # "Utterance" may head the utterances' numbers.
            free.sort(key=lambda place: _is_numbers(below, place))
        if free and field not in chosen:
            columns[field] = free[0]
    return columns


def is_complete(columns: Columns) -> bool:
    return "text" in columns and ("speaker" in columns or "role" in columns)


def find_header(rows: Sequence[Row], chosen: Mapping[str, str]) -> tuple[int, Columns] | None:
    """The place of the header row, and its columns."""
    numbered = {field for field, name in chosen.items() if name.isdecimal()}
    for place, (_, cells) in enumerate(rows[:HEADER_ROWS]):
        columns = _columns(cells, chosen, rows[place + 1 : place + HEADER_ROWS])
        # Columns that were chosen by number fit any row, so one cell must show that this is the header.
        if is_complete(columns) and (columns.keys() - numbered or (numbered and is_complete(_columns(cells, {})))):
            return place, columns
    return None


def guess_columns(rows: Sequence[Row], chosen: Mapping[str, str]) -> Columns | None:
    """The columns of a table with no header: a few recurring names, and to their right the longest texts."""
    columns = _columns([], chosen)
    if is_complete(columns):
        return columns
    rows = [(number, cells) for number, cells in rows[: 10 * HEADER_ROWS] if sum(map(bool, cells)) > 1]
    if any(len(_columns(cells, {})) > 1 for _, cells in rows[:HEADER_ROWS]):
        return None  # It has a header, which lacks a column.
    width = min(Counter(len(cells) for _, cells in rows).most_common(1)[0][0], 12) if rows else 0
    values = [[cells[place] for _, cells in rows if place < len(cells) and cells[place]] for place in range(width)]
    for place, labels in enumerate(values[:-1]):
        uses = Counter(labels)
        if not labels or len(labels) * 2 < len(rows) or len(uses) > 12 or not all(map(could_be_label, uses)):
            continue
        # A first label that never comes again is a header of unknown meaning.
        if len(uses) > 1 and (is_conventional(labels[0]) or (uses[labels[0]] > 1 and is_name(labels[0]))):
            text = max(range(place + 1, width), key=lambda other: sum(map(len, values[other])))
            timed = [other for other in range(text) if values[other] and all(map(_CLOCK.fullmatch, values[other]))]
            return dict(zip(("start", "end"), timed, strict=False)) | {"speaker": place, "text": text} | columns
    return None
