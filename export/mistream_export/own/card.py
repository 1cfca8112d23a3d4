"""Writes the model card of a bundle made from a lab's own data. It names no session or person and quotes no speech."""

from collections import Counter
from collections.abc import Sequence

from mistream.bundle import Bundle
from mistream_export.markdown import markdown_table
from mistream_export.own.plan import Plan

CARD = "model-card.md"
_SPLITS = {"train": "Training", "valid": "Calibration", "test": "Held out"}


def data_table(plan: Plan) -> str:
    rows = []
    for split, title in _SPLITS.items():
        sessions = plan.of(split)
        turns = [turn for session in sessions for turn in session.turns]
        counts = [
            len(sessions),
            *(sum(turn.role == role and bool(turn.codes) for turn in turns) for role in ("counselor", "client")),
            sum(session.empathy is not None for session in sessions),
            sum(turn.humorous for turn in turns),
        ]
        rows.append([title, *(f"{count:,}" for count in counts)])
    header = ["", "Sessions", "Coded counselor turns", "Coded client turns", "Ratings", "Shared laughs"]
    return markdown_table(header, rows)


def model_card(bundle: Bundle, origin: str, plan: Plan, scores: str, limits: Sequence[str]) -> str:
    codes = Counter(code for session in plan.of("train") for turn in session.turns for code in turn.codes)
    manifest = bundle.manifest
    limits = [
        *limits,
        "The scores hold for sessions and coders like these. Few held-out sessions make them rough.",
        "Its results are for feedback, never a verdict on a person.",
        "The weights were learnt from the sessions' words. Share them only as you may share what derives from those.",
    ]
    sections = {
        "Data": f"{data_table(plan)}\n\nNo {plan.unit} is both held out and trained on. Training turns with each code: "
        + ", ".join(f"{code} {count:,}" for code, count in sorted(codes.items()))
        + ".",
        "Scores": scores,
        "Limits": "\n".join(f"- {limit}" for limit in limits),
        "Terms": f"{manifest.terms}\n\nTrained on: {', '.join(manifest.trained_on)}.",
    }
    parts = [f"# {bundle.fingerprint}", origin, *(f"## {title}\n\n{text}" for title, text in sections.items())]
    return "\n\n".join(parts) + "\n"
