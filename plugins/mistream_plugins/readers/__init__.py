"""The built-in readers of transcript files and live feeds."""

from typing import TYPE_CHECKING

from mistream import hookimpl

if TYPE_CHECKING:
    from mistream import Reader, RoleModel


@hookimpl
def mistream_readers() -> list[Reader | RoleModel]:
    """In the order in which they are asked about a file: the more telling a format's signs, the earlier."""
    from mistream import Reader, RoleModel
    from mistream_plugins.readers import (
        assemblyai,
        aws,
        captions,
        chat,
        deepgram,
        delimited,
        docx,
        json_values,
        jsonl,
        rev,
        role_model,
        text,
        whisper,
        xlsx,
    )
    from mistream_plugins.readers.services import service_reader

    live = {"deepgram": deepgram, "aws": aws, "assemblyai": assemblyai}
    return [
        Reader("docx", docx.recognises, docx.read, suffixes=[".docx"]),
        Reader("xlsx", xlsx.recognises, xlsx.read, suffixes=[".xlsx", ".xlsm"]),
        *(service_reader(name, it.is_transcript, it.transcript, it.is_message, it.Feed) for name, it in live.items()),
        service_reader("rev", rev.is_transcript, rev.transcript),
        service_reader("whisperx", whisper.is_transcript, whisper.transcript),
        Reader("chat", chat.recognises, chat.read, suffixes=[".json"]),
        Reader("jsonl", json_values.is_json, jsonl.read, suffixes=json_values.SUFFIXES, states_roles=True),
        Reader("csv", delimited.recognises, delimited.read, suffixes=delimited.SUFFIXES),
        Reader("captions", captions.recognises, captions.read, suffixes=[".vtt", ".srt"]),
        Reader("markdown", text.is_markdown, text.read_markdown, suffixes=text.MARKDOWN_SUFFIXES),
        Reader("text", text.is_text, text.read_text, suffixes=[".txt"]),
        RoleModel(role_model.first_is_counselor),
    ]
