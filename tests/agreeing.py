"""Compares events as the contract does: everything equal, but scores to a tolerance."""

import pytest


def assert_agree(found, expected, tolerance=1e-4, path=""):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), path
        for key in expected:
            assert_agree(found[key], expected[key], tolerance, f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), path
        for place, (one, other) in enumerate(zip(found, expected, strict=True)):
            assert_agree(one, other, tolerance, f"{path}[{place}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, abs=tolerance), path
    else:
        assert found == expected, path
