"""The tiny run under Hydra's basic launcher, with its logs and config copies switched off."""

import hydra
from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig
from overhead_task import tiny

DEFAULTS = ["_self_", {"override hydra/job_logging": "none"}, {"override hydra/hydra_logging": "none"}]
ConfigStore.instance().store(
    "tiny", {"defaults": DEFAULTS, "seed": 0, "slope": 1.0, "hydra": {"output_subdir": None}}
)


@hydra.main(config_name="tiny", version_base=None)
def main(config: DictConfig) -> dict[str, float]:
    return tiny(config.seed, config.slope)


if __name__ == "__main__":
    main()
