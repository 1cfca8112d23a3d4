"""How well two coders agree, where either may be the model."""
