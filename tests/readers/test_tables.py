import io

import pytest
import xlsxwriter

from mistream import InputError, Problem

T, C = "counselor", "client"


def workbook(**sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(place, 0, row)
    return data.getvalue()


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
def test_separators_header_case_titles_and_empty_rows_make_no_difference(delimiter, said):
    text = 'sep=,\nMy study\n,\n SPEAKER , Text\nT,"Hi\nthere"\n\n,\n SPEAKER , Text\nC,Yes\n'.replace(",", delimiter)
    assert said("a.csv", text) == [(T, "Hi\nthere"), (C, "Yes")]


def test_a_table_holds_many_sessions_and_peoples_codes(read):
    turns = read(
        "a.csv", "session,speaker,text,code\na,T,Good.,AF\nb,T,So?,\na,T,Why?,QUO QUC\n,C,Eh.,change talk; FN\n"
    )
    assert [(turn.session, turn.text, turn.codes, turn.line) for turn in turns] == [
        ("a", "Good. Why?", ("AF", "QUO", "QUC"), 2),
        ("a", "Eh.", ("change talk", "FN"), 5),
        ("b", "So?", None, 3),
    ]


def test_sessions_numbered_for_each_participant_stay_apart(read):
    rows = "".join(f"{case},1,{who},Words\n" for case in ("P1", "P2") for who in "TCT")
    assert [turn.session for turn in read("a.csv", "Participant ID,Session,Speaker,Text\n" + rows)] == ["P1/1"] * 3 + [
        "P2/1"
    ] * 3


def test_turn_numbers_keep_one_speakers_turns_apart_and_never_replace_a_turn(read):
    turns = read("a.csv", "turn,speaker,text\n1,T,a\n2,T,b\n2,T,c\n1,C,d\n")
    assert [(turn.text, turn.id) for turn in turns] == [("a", None), ("b c", None), ("d", None)]


def test_a_second_coders_rows_are_not_more_speech(said):
    assert said("a.csv", "utterance_id,speaker,text,annotator_id\n0,T,Hi,1\n0,T,Hi,2\n1,C,Yes,1\n") == [
        (T, "Hi"),
        (C, "Yes"),
    ]


def test_numbers_headed_utterance_are_not_the_text(said):
    assert said("a.csv", "Utterance,Speaker,Transcript\n1,T,Hi\n2,C,Yes\n") == [(T, "Hi"), (C, "Yes")]


def test_flags_choose_columns_by_name_or_number(read):
    text = "Wer,Was,code,Second coder\nT,Hi,FI,GI\nC,Yes,FN,\n"
    with pytest.raises(InputError, match="--speaker-column and --text-column"):
        read("a.csv", text)
    turns = read("a.csv", text, speaker_column="wer", text_column=2, codes_column="Second coder")
    assert [(turn.text, turn.codes) for turn in turns] == [("Hi", ("GI",)), ("Yes", None)]
    with pytest.raises(InputError, match=r"no column is named third \(Wer, Was"):
        read("a.csv", text, speaker_column="wer", text_column="was", codes_column="third")


def test_a_table_needs_no_header_but_a_header_needs_its_text_column(said):
    assert said("a.csv", "T,Hello there\nC,Hi you\n") == [(T, "Hello there"), (C, "Hi you")]
    with pytest.raises(InputError, match="no row names the columns"):
        said("a.csv", "session,speaker,start\na,T,1\na,C,2\n")


def test_stray_quotes_and_commas_lose_nothing(said):
    assert said("a.csv", 'speaker,text\nT,Well, okay\nC,"Quit" is strong\nT,"open\nC,fine\n') == [
        (T, "Well, okay"),
        (C, '"Quit" is strong'),
        (T, '"open'),
        (C, "fine"),
    ]


def test_a_row_with_too_many_cells_is_reported_and_the_rest_read(read):
    problem, turn = read("a.csv", "speaker,text,code\nT,Well, okay,FI\nClient,Yes,FN\n")
    assert (type(problem), problem.line, turn.text) == (Problem, 2, "Yes")


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        ("1,5;1.002", (1.5, 1002)),
        ("1.5;1,002", (1.5, 1002)),
        ("1 000,5;1 002", (1000.5, 1002)),
        ("3,200;4,100", (3.2, 4.1)),
        ("0:03-1:02:03;", (3, 3723)),
        ("2:00 PM;2026-03-10T14:00:05+01:00", (50400, 50405)),
    ],
)
def test_times_are_read_however_they_are_spelled(cells, seconds, read):
    (turn,) = read("a.csv", f"speaker;text;start;end\nT;Hi;{cells}\n")
    assert (turn.start, turn.end) == seconds


def test_each_sheet_with_a_transcript_is_a_session(read):
    rows = [["Speaker", "Text"], ["T", "How many?"], ["C", 3]]
    data = workbook(Notes=[["about"]], One=rows, Two=rows)
    assert [(turn.session, turn.text) for turn in read("a.xlsx", data)][1::2] == [("a/One", "3"), ("a/Two", "3")]
    assert {turn.session for turn in read("a.xlsx", data, sheet="two")} == {"a"}


def test_a_sheet_with_a_cell_far_away_is_refused(read):
    with pytest.raises(InputError, match="limit of 10,000,000 cells"):
        read("a.xlsx", workbook(One={0: ["Speaker", "Text"], 1_000_000: [None] * 16_000 + ["x"]}))
