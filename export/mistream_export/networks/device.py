"""Where torch trains, and in what precision."""

import torch


def training_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def has_bfloat16(device: str) -> bool:
    """Where it is only emulated, it is many times slower than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: str, wanted: bool = True) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, enabled=wanted and has_bfloat16(device))
