"""Settings as frozen dataclasses, the registry of parts and the presets. Imports nothing heavy."""

from rsajax.config import built_in, presets  # noqa: F401  (they register what comes with rsajax)
from rsajax.config.adjusting import (
    FLUENT_SPEAKER,
    MODELS,
    SETTINGS,
    changed_settings,
    configure,
    strategy,
)
from rsajax.config.schema import Config, ListenerConfig, NetworkConfig, SpeakerConfig, Training
from rsajax.config.setting import Setting
from rsajax.config.suiting import Profile

__all__ = [
    "FLUENT_SPEAKER",
    "MODELS",
    "SETTINGS",
    "Config",
    "ListenerConfig",
    "NetworkConfig",
    "Profile",
    "Setting",
    "SpeakerConfig",
    "Training",
    "changed_settings",
    "configure",
    "strategy",
]
