from tests.support.command import atlas, atlas_json


def test_a_usage_error_is_coded_and_points_to_the_help():
    error = atlas_json("timing", "--no-such-flag", status=2)["error"]
    assert (error["kind"], error["code"]) == ("INVALID_ARGUMENT", "A0001")
    assert error["hint"] == "see `atlas timing --help`"


def test_no_arguments_show_the_help():
    assert "Usage: atlas" in atlas().stdout
