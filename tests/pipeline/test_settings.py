import pytest

from onrecord import UsageError
from onrecord.settings import load_recipe, recipe_names, resolve


def test_options_override_a_recipe(tmp_path):
    recipe = tmp_path / "mine.toml"
    recipe.write_text('unit = "turn"\n[filters]\nmax_cer = 0.2\nmin_score = 0\n', "utf-8-sig")
    settings = resolve(recipe, {"min_score": 0.9, "beam": 7, "unit": None})
    assert (settings.unit, settings.listen.beam) == ("turn", 7)
    assert (settings.filters.max_cer, settings.filters.min_score) == (0.2, 0.9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[filters]\nmin_scor = 1", "no setting filters.min_scor; there are min_score"),
        ("[filters]\nmin_score = 'high'", "min_score"),
        ("filters = 3", "filters"),
        ("unit = ", "TOML"),
        ("language_file = 'lost.toml'", "lost.toml: no such file"),
    ],
)
def test_a_faulty_recipe_is_refused(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        load_recipe(tmp_path / "mine.toml")


def test_paths_in_a_recipe_start_from_its_folder(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "mine.toml").write_text("[listen]\nmodel = 'model'\nencoder = 'some/name'")
    listen = load_recipe(tmp_path / "mine.toml").listen
    assert (listen.model, listen.encoder) == (str(tmp_path / "model"), "some/name")


def test_the_built_in_recipes_load():
    assert recipe_names() == ["default", "eduskunta", "knesset", "parlaspeech"]
    assert len({resolve(name, {}) for name in recipe_names()}) == 4
