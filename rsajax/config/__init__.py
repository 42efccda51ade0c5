"""Settings as frozen dataclasses, and the named presets. Imports nothing heavy."""

from rsajax.config import built_in  # noqa: F401
from rsajax.config.presets import (
    FLUENT_SPEAKER,
    MODELS,
    SETTINGS,
    changed_settings,
    configure,
    strategy,
)
from rsajax.config.schema import (
    Config,
    ListenerConfig,
    NetworkConfig,
    SpeakerConfig,
    Training,
)
from rsajax.config.setting import Setting

__all__ = [
    "FLUENT_SPEAKER",
    "MODELS",
    "SETTINGS",
    "Config",
    "ListenerConfig",
    "NetworkConfig",
    "Setting",
    "SpeakerConfig",
    "Training",
    "changed_settings",
    "configure",
    "strategy",
]
