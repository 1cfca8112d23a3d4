"""How the time to read a file grows with its size, for each kind of reader. No analyzer runs."""

import io
import json
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from mistream.reading.live import LiveFeed
from mistream.reading.transcripts import Transcripts
from mistream_plugins.readers.assemblyai import Feed

Talk = list[tuple[str, str]]
_LINES = [
    ("Dana", "What would you like to be different about your evenings?"),
    ("Sam", "I think I want to sleep well."),
]
_SIZES = (2_000, 20_000)  # turns


def _each(template: str, head: str = "") -> Callable[[Talk], bytes]:
    def write(talk: Talk) -> bytes:
        clocks = (f"{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}" for n in range(len(talk)))
        rows = (template.format(name, text, at) for (name, text), at in zip(talk, clocks, strict=True))
        return (head + "".join(rows)).encode()

    return write


def _docx(talk: Talk) -> bytes:
    body = _each("<p><r><t>{0}: {1}</t></r></p>")(talk)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b"<document><body>%b</body></document>" % body)
    return data.getvalue()


def _xlsx(talk: Talk) -> bytes:
    import xlsxwriter

    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([("speaker", "text"), *talk]):
            sheet.write_row(place, 0, row)
    return data.getvalue()


def _deepgram(talk: Talk) -> bytes:
    words = [{"word": word, "speaker": name} for name, text in talk for word in text.split()]
    return json.dumps({"results": {"channels": [{"alternatives": [{"words": words}]}]}}).encode()


def _messages(talk: Talk) -> bytes:
    turns = ({"turn_order": n, "speaker_label": name, "transcript": text} for n, (name, text) in enumerate(talk))
    return "\n".join(json.dumps({"type": "Turn", "end_of_turn": True} | turn) for turn in turns).encode()


_WRITERS = {
    "records.jsonl": _each('{{"speaker": "{0}", "text": "{1}"}}\n'),
    "plain.txt": _each("{0}: {1}\n"),
    "otter.txt": _each("{0}  {2}\n{1}\n\n"),
    "notes.md": _each("**{0}:** {1}\n\n"),
    "teams.vtt": _each("{2}.000 --> {2}.900\n<v {0}>{1}</v>\n\n", "WEBVTT\n\n"),
    "named.srt": _each("1\n{2},000 --> {2},900\n{0}: {1}\n\n"),
    "table.csv": _each("{2},{0},{1}\n", "start,speaker,text\n"),
    "table.xlsx": _xlsx,
    "word.docx": _docx,
    "deepgram.json": _deepgram,
    "live feed": _messages,
}


def _seconds(transcripts: Transcripts, name: str, turns: int) -> float:
    data, times = _WRITERS[name](_LINES * (turns // 2)), []
    for _ in range(3):
        began = time.process_time()
        if name == "live feed":
            blocks = [list(enumerate(data.splitlines(), 1))]
            count = sum(map(len, LiveFeed(Feed(), "s", {"dana": "counselor"}, 60).follow(blocks)))
        else:
            count = len(transcripts.read_from(io.BytesIO(data), Path(name), "s"))
        times.append(time.process_time() - began)
        if count != turns:
            raise RuntimeError(f"{name} gave {count} turns, not {turns}")
    return min(times)


def main() -> None:
    transcripts = Transcripts(notify=lambda note: None)
    print(f"CPU milliseconds for {_SIZES[0]:,} and {_SIZES[1]:,} turns, best of 3")
    for name in _WRITERS:
        small, large = (_seconds(transcripts, name, turns) for turns in _SIZES)
        print(f"{name:<14} {small * 1000:7.0f} {large * 1000:7.0f}   ×{large / small:.1f}")


if __name__ == "__main__":
    main()
