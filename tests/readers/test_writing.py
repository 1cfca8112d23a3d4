"""Transcripts as text: scripts, Markdown, captions and Word."""

import io
import zipfile

import pytest

from mistream import InputError

T, C = "counselor", "client"
TALK = [(T, "Hi there."), (C, "Hello - you."), (T, "Go on.")]


def docx(body, **parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>')
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.txt", "{0}: {1}"),
        ("a.txt", "{0}\t{1}"),
        ("a.txt", "{0} - {1}"),
        ("a.txt", "12. {0}: {1}"),
        ("a.txt", "[00:00:05] {0}: {1}"),
        ("a.txt", "{0} (00:05): {1}"),
        ("a.txt", "[{0}] {1}"),
        ("a.txt", "{0}:\n{1}\n"),
        ("a.txt", "{0}\n0:05\n{1}"),
        ("a.txt", "0:05 - {0}\n  {1}\n"),
        ("a.txt", "0:0:5.0 --> 0:0:6.0\n{0}\n{1}"),
        ("a.md", "**{0}:** {1}\n"),
        ("a.md", "- **{0}**: {1}"),
        ("a.md", "> **{0}** (00:05): {1}\n"),
        ("a.md", "### {0}\n{1}\n"),
    ],
)
def test_each_layout_of_labels_reads_alike(name, line, said):
    assert said(name, "\n".join(line.format(role.title(), text) for role, text in TALK)) == TALK


def test_front_matter_that_looks_like_turns_is_not_coded(said):
    front = "Therapist: Dana Reyes\nClient: P-001\nClient: 45-year-old smoker\nClinic: North\nDate: 3 May\n\n"
    assert said("a.txt", front + "Therapist: Hi\nClient: Hello\nTherapist: Well?\nClient: No.\nEND") == [
        (T, "Hi"),
        (C, "Hello"),
        (T, "Well?"),
        (C, "No."),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "Honestly: it is bad.",
        "Truthfully: I lied.",
        "Note: I mean it.",
        "My wife said: Stop.",
        "Beer: two cans.",
        "Wine: One glass.",
        "end of the session.",
        "and then I left the meeting",
        "details",
        "(laughs)",
    ],
)
def test_a_continuing_line_stays_speech(line, said):
    assert said("a.txt", f"T: Well?\nC: So.\n{line}\nT: I see.")[1] == (C, f"So. {line}")


@pytest.mark.parametrize(
    "script",
    [
        "T: Well?\n\nC: So:\n{}\n\nT: I see.",
        "T: Well?\n\nC: So.\n{}\n\nT: I see.",
        "T: Well?\nC: So:\n{}\nT: I see.",
        "[0:01] T: Well?\n[0:02] C: So.\n{}\n[0:09] T: I see.",
        "1. T: Well?\n2. C: So.\n{}\n3. T: I see.",
    ],
)
def test_items_that_a_speaker_lists_are_no_speakers(script, said):
    _, (role, text), _ = said("a.txt", script.format("Darts: Twice a week.\nBingo: Never."))
    assert (role, text[4:]) == (C, "Darts: Twice a week. Bingo: Never.")


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_stranger_whose_one_line_is_set_like_the_others_is_a_speaker(gap, said):
    assert said("a.txt", gap.join(["T: Well?", "C: So.", "Ana: Time is up.", "T: I see."]))[2] == (
        "other",
        "Time is up.",
    )


def test_under_a_header_a_time_or_a_colon_is_speech(said):
    text = "Therapist  0:03\nWhen?\n\nClient  0:05\nAround 7:00\nMom: said no\n\n"
    text += "Therapist  0:09\nSummary\n\nClient  1:02:09\n10:30"
    assert said("a.txt", text) == [(T, "When?"), (C, "Around 7:00 Mom: said no"), (T, "Summary"), (C, "10:30")]


def test_a_date_or_a_duration_is_no_header(said):
    text = "March 10, 2026  2:02 PM\nDuration:\t45:10\nRoom four\nT  0:03\nHi.\nC  0:05\nYes.\nT  0:09\nSo?"
    assert said("a.txt", text) == [(T, "Hi."), (C, "Yes."), (T, "So?")]


def test_speech_that_looks_like_a_tables_header_is_speech(said):
    assert len(said("a.txt", "T: Write down the day, name, message\nC: Fine.\nT: Good.")) == 3


def test_laughter_in_a_label_belongs_to_the_turn(said):
    assert said("a.txt", "T: So?\nSam: Yes.\nT: And?\nSam (laughs): No.")[3] == (C, "(laughs) No.")


def test_a_wall_clock_goes_on_past_midnight(read):
    turns = read("a.txt", "[Therapist] 23:59:58\nHi.\n\n[Client] 00:00:03\nHello.")
    assert turns[1].start - turns[0].start == 5


def test_markdown_loses_its_markup_and_its_summaries_but_no_speech(said):
    text = (
        "---\ntitle: Four\n---\n# Session\n## Summary\n- Client: talked\n## Transcript\n"
        "**Therapist:** What *really* matters? 5 * 3 *laughs*\n\n"
        "**Client:** my_dog &amp; me <laughter>\n\nAnd work.\n\n"
        "## Part 2\n**Therapist:** Yes.\n\n---\n## Action items\n- Client: try three nights"
    )
    assert said("a.md", text) == [
        (T, "What really matters? 5 * 3 *laughs*"),
        (C, "my_dog & me <laughter> And work."),
        (T, "Yes."),
    ]


def test_a_markdown_table_is_a_table(said):
    assert said("a.md", "# S\n\n| Speaker | Text |\n|---|---|\n| T | a \\| b |\n| C | **Hi** |") == [
        (T, "a | b"),
        (C, "Hi"),
    ]


def test_cues_that_overlap_are_empty_lack_a_speaker_or_have_odd_times_lose_no_word(read):
    turns = read(
        "a.vtt",
        "WEBVTT\nKind: captions\n\nNOTE not\nspeech\n\n-00:00:01.000 --> 00:00:00.500\nso anyway\n\n"
        "00:01.000 --> 00:09.000 align:start\n<v.loud T>a &lt; b <laughter></v>\n\n00:02.000 --> 00:03.000\n"
        "<v T>NOTE <i>this</i>\n\n00:03.000 --> 00:04.000\n\n01:00:02.000 --> 01:00:03.000\n<v C>about\n3\n",
    )
    assert [(turn.role, turn.text, turn.start, turn.end) for turn in turns] == [
        ("other", "so anyway", -1, 0.5),
        (T, "a < b <laughter> NOTE this", 1, 9),
        (C, "about 3", 3602, 3603),
    ]


def test_a_cue_with_broken_times_is_reported_and_its_words_kept(read):
    problem, *turns = read(
        "a.srt", "1\n00:00:01,000 --> 00:00:02,000\nT: Hi\n\n2\n00:00:0x,000 --> 00:00:04,000\nC: Yes\n"
    )
    assert problem.line == 6
    assert [turn.text for turn in turns] == ["Hi", "Yes"]


def test_one_name_typed_in_two_ways_is_one_speaker(said):
    cue = "00:01.000 --> 00:02.000\n<v {}>{}\n\n".format
    text = "WEBVTT\n\n" + cue("T", "Hi") + cue("Noël O'Shea", "one") + cue("Noe\u0308l O’Shea", "two")
    assert said("a.vtt", text) == [(T, "Hi"), (C, "one two")]


def test_word_tables_need_no_header_and_go_on_after_a_page_break(said):
    body = table(["Date", "3 May"]) + table(["T:", "Hi there."], ["C:", "Hello - you."], ["T:", "Go on."])
    assert said("a.docx", docx(body)) == TALK
    body = (
        table(["Speaker", "Text"], ["T", "Hi there."], ["C", "Hello - you."])
        + paragraph("Page 2")
        + table(["T", "Go on."])
    )
    assert said("a.docx", docx(body)) == TALK


def test_speech_beside_a_word_table_is_kept(said):
    body = table(["Speaker", "Text"], ["T", "Hi there."], ["C", "Hello - you."]) + paragraph("T: Go on.")
    assert said("a.docx", docx(body)) == TALK


def test_moved_text_in_word_is_read_once(said):
    moved = "<w:p><w:r><w:t>C: </w:t></w:r><w:moveFrom><w:r><w:t>no </w:t></w:r></w:moveFrom>"
    moved += "<w:hyperlink><w:r><w:t>Yes</w:t></w:r></w:hyperlink></w:p>"
    assert said("a.docx", docx(paragraph("T: So?") + f"<w:sdt><w:sdtContent>{moved}</w:sdtContent></w:sdt>"))[1] == (
        C,
        "Yes",
    )


def test_a_document_that_unpacks_past_the_limit_is_refused(read):
    with pytest.raises(InputError, match="limit of 100 MB"):
        read("a.docx", docx(paragraph("T: Hi"), picture=bytes(101 << 20)))
