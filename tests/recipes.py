"""Small settings for each regime. Apart from `support`, because making them imports PyTorch."""

from pronoun_parity.training import regimes

WINDOWS = regimes.settings_for(regime="lexical", learning_rate=1e-2, window=32, max_tokens=2048, accelerator="cpu")
FULL = regimes.settings_for(**WINDOWS.flat() | {"regime": "full"})
ADAPT = regimes.settings_for(**regimes.recipe("rows"))
LORA = regimes.settings_for(
    **regimes.recipe("lora") | {"max_tokens": 2400, "validation_examples": 1, "accelerator": "cpu"}
)
ROWS = ADAPT.changed(max_tokens=3000, accelerator="cpu", rows={"anchor_tokens": 512})
