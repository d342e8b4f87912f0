"""Descriptions of formats 1 to 3, brought up to date as they are read. The files stay."""

from typing import Any, TypeVar

from parsegym.data.layers import MODEL_LAYERS, TAG
from parsegym.data.lemma_learning import with_first_lemma_tables
from parsegym.data.schema import Schema
from parsegym.storage.stored_config import WITHHELD

T = TypeVar("T")
ONE_ACTION = "one-action"
_ONE_ACTION_STEPS = 16
# The options of format 3 that mean the same today, and the values of its recipe that do.
_SAME_OPTIONS = (
    *("phase", "seed", "data", "data_dir", "train", "dev", "adapt", "input_format", "preset"),
    *("vectors", "encoder", "encoder_layers", "freeze_encoder", "cache_encoder", "foresight"),
    *("minutes", "judgements", "evaluations", "patience", "batch_tokens"),
    *("device", "threads", "precision"),
)
_SAME_RECIPE = (
    *("algorithm", "actions", "rules", "constituents", "alpha", "epochs", "learning_rate"),
    *("encoder_rate", "dropout", "gold_weight", "gamma", "samples"),
)
# The built-in rules of formats 1 and 2, with the layers that each needs.
_FIRST_RULES = {
    "heads": {"syn", "bracket"},
    "tree": {"syn"},
    "acyclic": {"sem"},
    "command": {"syn", "sem"},
}


def migrate_description(description: dict[str, Any]) -> dict[str, Any]:
    """What today's format would say. ``format`` stays, since it is that of the weights.

    ``notices`` lists the ways in which a resumed run will differ from how it began.
    """
    if description["format"] < 3:
        description = _to_format_3(description)
    if description["format"] < 4:
        description = _to_format_4(description)
    return description


def without_dropped_weights(weights: dict[str, T]) -> dict[str, T]:
    """Format 3 had a weight with which a policy put off its tags to save steps."""
    return {name: weight for name, weight in weights.items() if "haste.cost" not in name}


def _to_format_3(old: dict[str, Any]) -> dict[str, Any]:
    sizes, rules = dict(old["sizes"]), old["rules"]
    name, revises = sizes.pop("preset"), sizes.pop("revises", False)
    mode, limits = "one", {"one": rules["step_limit"]}
    if sizes.get("attention"):
        name, limits = f"joint-{name}", {}
    elif revises:
        mode, limits = "several", {"several": rules["step_limit"], "one": _ONE_ACTION_STEPS}
    elif name == "fast":
        name = ONE_ACTION
    game = {"actions": mode, "step_limits": limits, "sequential": rules["sequential"]}
    recipe = _first_recipe(dict(old["options"]), name, mode, old["format"])
    return old | {"network": name, "sizes": sizes, "game": game, "recipe": recipe}


def _first_recipe(options: dict[str, Any], network: str, mode: str, format: int) -> dict[str, Any]:
    """The values that a run of format 1 or 2 had. It stored only those that were chosen."""
    chosen = {name: value for name, value in options.items() if value is not None}
    phase = chosen.get("phase", "pretrain")
    algorithm = "joint" if phase == "joint" else {"several": "correction", "one": "cloning"}[mode]
    rate, dropout, gold_weight = 5e-5 if network == "joint-paper" else 8e-3, 0.2, 0.0
    if phase == "rl":
        is_sampled = chosen.get("gold_loss") == "sampled" and mode == "one"
        is_papers = format == 1 or chosen.get("preset") == "paper" or is_sampled
        algorithm, rate = chosen.get("reward_loss", "sampled" if is_papers else "expected"), 5e-4
        if algorithm == "sampled":
            chosen["dropout"] = 0.0
        else:
            gold_weight = 0.3 if mode == "several" else 0.07 if algorithm == "immediate" else 0.03
    rate = chosen.get("learning_rate", rate)
    defaults = {
        "learning_rate": rate,
        "encoder_rate": 5e-5 if network == "joint-paper" else rate / 100,
        "dropout": dropout,
        "gold_weight": gold_weight,
    }
    rewards = {
        "weights": chosen.get("reward_weights"),
        "consistency": chosen.get("consistency", 0.0) if phase == "rl" else 0.0,
        "version": 0,
    }
    own = {"algorithm": algorithm, "actions": mode, "rewards": rewards, "conversion": 1}
    return defaults | chosen | own


def _to_format_4(old: dict[str, Any]) -> dict[str, Any]:
    """Format 3 stored the options as they were given, and beside them a recipe of what ran."""
    new = {key: value for key, value in old.items() if key not in ("options", "recipe", "hurries")}
    config, rewards, notices = _config(old), old["recipe"]["rewards"], []
    if old["format"] == 3:
        new["schema"] = dict(old["schema"]) | {"corrects_labels": True}
    if config["algorithm"] in ("expected", "immediate"):
        notices.append(f"--algorithm {config['algorithm']} is gone: reinforce takes over.")
        config |= {"gamma": 0.0} if config["algorithm"] == "immediate" else {}
        config["algorithm"] = "reinforce"
    if old["options"].get("fade_dropout"):
        notices.append("Dropout no longer fades: this run keeps it to the end.")
    if old.get("hurries"):
        notices.append("The policy loses the one weight with which it put off tags to save steps.")
    if "progress" in old:
        new["progress"] = {k: x for k, x in dict(old["progress"]).items() if k != "old_logs"}
        conversion = old["recipe"].get("conversion") or 3
        is_sample = config.get("data", "sample") == "sample"
        new["progress"]["conversion"] = 1 if is_sample else conversion
        if rewards.get("version") == 0 and rewards["consistency"]:
            new["progress"]["best"] = None
            notices.append(
                "The first consistency reward is gone: this run goes on with today's, and keeps "
                "the model with the best return from now on."
            )
    new["schema"] = with_first_lemma_tables(new["schema"], old["lexicon"]["words"])
    return new | {"config": config, "notices": notices}


def _config(old: dict[str, Any]) -> dict[str, Any]:
    options, recipe, game = dict(old["options"]), dict(old["recipe"]), dict(old["game"])
    schema, rewards = Schema(**old["schema"]), dict(recipe["rewards"])
    config = {name: options.get(name) for name in _SAME_OPTIONS}
    config |= {name: recipe.get(name) for name in _SAME_RECIPE}
    has_all_layers = {*options.get("layers", MODEL_LAYERS)} == {*MODEL_LAYERS}
    config |= {
        "init_from": WITHHELD if options.get("init_from") or config["phase"] == "rl" else None,
        "select": "last" if recipe.get("criterion") == "last" else "best",
        "encoding": {files: name for files, name in recipe.get("encodings", {}).items() if name},
        "hidden_size": old["sizes"]["hidden"],
        "layers": list(schema.layer_names if has_all_layers else options["layers"]),
        "tags": schema.tag_column if schema.layers[TAG] else None,
        "columns": options.get("columns", False),
        "characters": bool(old.get("characters")),
        "sequential": game["sequential"],
        "step_limit": game["step_limits"].get(recipe["actions"]),
        "locked_share": 0.0,
        "cloning_loss": recipe.get("gold_loss"),
        "reward": rewards.get("names"),
        "reward_weights": rewards.get("weights"),
        "consistency": rewards["consistency"],
        "step_cost": rewards.get("step_cost"),
    }
    if config["rules"] is None:
        config["rules"] = [x for x, needs in _FIRST_RULES.items() if needs <= {*schema.layer_names}]
    if config["adapt"]:
        config["rehearsal"] = config.pop("gold_weight")
    if config["algorithm"] == "cloning":
        config["actions"] = "one"
    if old["network"] == "joint-paper":
        config["algorithm"] = "joint-paper"
    if options.get("mixed_precision"):
        config["precision"] = "mixed"
    return {name: value for name, value in config.items() if value is not None}
