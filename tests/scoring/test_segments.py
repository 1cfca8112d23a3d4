"""Keeping a stretch of each session."""

import json

import pytest

from mistream import Turn
from mistream.segments import Segment

HOUR = [{"role": "counselor", "text": "Go on.", "start": 60 * minute, "end": 60 * minute + 60} for minute in range(60)]


def kept(result):
    *turns, summary = map(json.loads, result.stdout.splitlines())
    return [turn["start"] for turn in turns], summary["segment"]


def test_from_is_inclusive_and_to_is_not(cli, saved):
    assert kept(cli("analyze", saved(HOUR), "--from", "2:00", "--to", "0:05:00")) == ([120, 180, 240], [120, 300])
    assert kept(cli("analyze", saved(HOUR), "--from", "3500")) == ([3540], [3500, 3600])


def test_a_seed_always_draws_the_same_twenty_minutes(cli, saved):
    draws = [kept(cli("analyze", saved(HOUR), "--random-segment", "--seed", seed)) for seed in (7, 7, 8)]
    assert draws[0] == draws[1] != draws[2]
    assert {(len(starts), end - start) for starts, (start, end) in draws} == {(20, 1200)}


def test_draws_cover_the_session_and_ignore_other_sessions():
    turns = [Turn("a", role="client", session=name, start=start) for name in "ab" for start in range(0, 3601, 600)]
    starts = [Segment(sample=1200, seed=seed).cut(turns)[1]["a"][0] for seed in range(200)]
    assert 0 <= min(starts) < 100 < 2300 < max(starts) <= 2400
    assert Segment(sample=1200).cut(turns[7:])[1]["b"] == Segment(sample=1200).cut(turns)[1]["b"]


def test_a_short_session_is_kept_whole(cli, saved):
    assert kept(cli("analyze", saved(HOUR[:3]), "--random-segment")) == ([0, 60, 120], [0, 180])


def test_a_session_with_nothing_in_the_segment_says_why(cli, saved):
    assert "has no times" in cli("analyze", saved([{"role": "client", "text": "Hi"}]), "--to", "9", status=1).stdout
    assert "from 0:00 to 1:00:00" in cli("analyze", saved(HOUR), "--from", "2:00:00", status=1).stdout


@pytest.mark.parametrize("flags", ["--from soon", "--to 1:75", "--from 9 --to 3", "--seed 1"])
def test_wrong_flags_are_wrong_usage(cli, saved, flags):
    assert flags.split()[0] in cli("analyze", saved(HOUR), *flags.split(), status=2).stderr
