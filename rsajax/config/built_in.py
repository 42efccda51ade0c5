"""The parts that come with rsajax. They are given by path, so that `--help` loads no JAX."""

from rsajax.config.registry import register

register("referents", "colors")("rsajax.referents.colors:Colors")
register("referents", "names")("rsajax.referents.names:Names")

register("corpus", "monroe")("rsajax.data.monroe:load")
register("corpus", "demo")("rsajax.data.demo:simulate")
