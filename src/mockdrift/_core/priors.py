"""The tuned numbers of the judge, each with its reason.

A difference gets a noise score: a prior, times the chance of its counts under a random split, times
the factor that pairs with the same arguments give. A prior is how often tools that did not change
show such a difference. The lower the score, the surer the drift.

`docs/explanation/verdict.md` has the method, and `docs/explanation/accuracy.md` the figures.
"""

# From a score to a severity.
BREAKING_BELOW = 0.001
WARNING_BELOW = 0.01
SURE = 0.0001  # Needs no counting, as with types that never overlap.
SUSPECT = 0.005  # Worth a warning, and no more.
KNOWN_TO_VARY = 100.0  # It already comes and goes, and a large result has hundreds of such things.
RUN_BY_CHANCE = 0.0001  # Last calls of one shape, if less likely than this, show a release.

# The factor of a pair. Shares are of the values that differ between its two results.
IDENTICAL_PAIR = 0.001  # All its other values agree.
UNRELATED_SHARE = 0.4  # From this share on, a pair says no more than any two results.
MOVED_ON = 0.5  # The least for a record whose status changed: fields come and go with it.
MANY_ITEMS = 4  # So many records in one call's list, on both sides, ...
WHOLE_LIST = 0.1  # ... say this much more than one, though they come from one query on one day.
CLOSE_PAIR = 0.1  # Below this, a pair is one record seen twice.
OTHER_ROWS_SHARE = 0.1  # Past this share, a null or a tag may be another row's.
SAME_SYSTEM_SHARE = 0.3  # Below this share in the other calls, an error is not for other data.
SAME_SYSTEM_SHARE_UNMARKED = 0.05  # The same, where only its words make a result an error.

# Fields that are absent, or null.
OPTIONAL = 0.035  # Any field.
OPTIONAL_MILESTONE = 0.2  # `closed_at` waits for something to happen, and a link for a target.
PER_LOOSE_SIBLINGS = 0.15  # Added if all its siblings come and go within a side.
PER_LOST_SIBLINGS = 1.5  # Added if all differ between the sides: optional fields go in groups.
REPLACED_TURNOVER = 0.2  # A replaced object's fields go together, as one loss in a loose object.
EMPTY_BECAME_NULL = 0.1  # The data is the same, so the spelling is the tool's doing.

# What a new place leaves of a lost field's score, by the sign that it moved there.
SAME_VALUE_AND_NAME = 0.002
SAME_VALUE = 0.005
LIKE_NAME = 0.01  # And a like shape, in the same object.
SAME_NAME_ELSEWHERE = 0.03
ONE_FOR_ONE = 0.5  # One key for one key, with like values.
PARTIAL_RENAME = 0.1  # Each fresh object has just one of the two names, which is seldom luck.

# What a score is multiplied by where the two sides may not be the same kind of thing.
OTHER_VARIANT = 200.0  # No tag in common, and several fields differ.
LIKELY_OTHER_VARIANT = 10.0  # No tag in common, under a key such as `type`.
MAYBE_OTHER_VARIANT = 3.0  # A key such as `fuel_type` is as often a plain attribute.
NAMED_VALUE = 8.0  # In a list of names and values, each name has its own kind of value.
OTHER_MISTAKE = 3.0  # What an error holds depends on what was wrong.

# Types.
UNION = 0.3  # A field may honestly have several.
RESTATEMENT = 0.0003  # An honest union is rarely one value written two ways, as 12 and "12".
STRAY_SHARE = 0.01  # A type in fewer results than this is an odd record, and no rollout.
NEW_ENVELOPE = 0.002  # An object seldom fits whole inside an unlike one by accident.

# Formats of strings: a field that kept to a family, and one that now keeps to it.
LEAVES_FAMILY = {
    # A program writes these.
    "json": 0.02,
    "uuid": 0.05,
    "money": 0.1,
    "boolean": 0.1,
    # Free text often looks like these.
    "time": 0.2,
    "numeric": 0.3,
    "email": 0.3,
    "url": 0.5,
}
JOINS_FAMILY = {"html": 0.02, "uuid": 0.05, "json": 0.1, "time": 0.2, "numeric": 0.3}
ID_STYLE = 0.3  # Ids of several ages stand side by side.
NAMED_FOR_FORMAT = 0.1  # A field that is named as a time or an id is not one by accident.
STRAY_TIME_FORMAT = 0.005  # One program writes all its times one way.
STEADY_LAYOUT = 0.02  # Text that keeps a layout on both sides is a program's.

# Words.
RESTYLED_ENUM = 0.002  # Most words of an enum in a new style.
RESPELT_WORD = 0.5  # People spell a word in several ways.
RECASED_ENUM = 0.03  # Other words, which repeat, and all in a new case.
KNOWN_TAG = 0.3  # A record may move on to a tag that other records had.
NEW_TAG = 0.05  # Seldom to one that none had.
RESULTS_PER_WORD = 10  # With fewer, a word may simply not have come up.

# Units.
NEAR_FACTOR = 0.12  # A value may move by so much while its unit changes.
NEAR_FACTOR_PER_PAIR = 0.02  # One value lands that near to a power of ten by itself.
MINOR_UNITS = 0.1  # Without a pair, whole and larger amounts only suggest cents.

# A tool that never succeeds any more, with no pair to go by.
ONLY_GONE = 0.001  # No argument makes a route vanish.
ONLY_REJECTED = 0.2  # A model sends bad arguments in streaks.
ONLY_FAILING = 0.5  # Other errors may be about anything.
