"""What a student is told about each kind of edit. It names the place, and never the new code."""

from collections.abc import Sequence

from grader.judge.session.messages import Slip

# Each is true of any edit of its kind that makes checks pass. "{}" is "line 31".
WORDS = {
    "comparison": "Look at the comparison on {}.",
    "condition": "Look at the condition on {}: when is it true, and when should it be?",
    "operator": "Look at the operator or sign on {}.",
    "formula": "Look at the calculation on {}.",
    "brackets": "Look at the brackets on {}.",
    "number": "Look at the numbers on {}.",
    "off_by_one": "A value on {} is off by one.",
    "index": "Look at which item, or which part of a sequence, is used on {}.",
    "text": "Look at the text in quotes on {}, character by character.",
    "value": "Look at the values that are used on {}.",
    "type": "Look at the type of the value that is made on {}.",
    "conversion": "A value on {} is used as it is, but needs one more step first.",
    "name": "Look at the names on {}: is each the variable or attribute that you mean?",
    "function": "Look at which function or method is called on {}.",
    "arguments": "Look at the arguments of the call on {}.",
    "extra_call": "Look at the calls on {}: is each of them needed?",
    "order": "Two things on {} are in the wrong order.",
    "case_order": "The case on {} is tested too early. Which case has to come first?",
    "branch": "Look at the first word of {}: should it be `if`, `elif` or `while`?",
    "loop": "Look at what the loop on {} goes through.",
    "jump": "Look at where the program goes after {}: on, out of the loop, or out of the function?",
    "returned": "Look at the value that is returned on {}.",
    "extra_return": "The function returns too early, on {}.",
    "indentation": "Look at the indentation of {}: which block should it belong to?",
    "return_in_loop": "Look at the indentation of {}: how many rounds of its loop can run?",
    "placement": "The statement on {} runs at the wrong moment.",
    "extra": "Look at whether {} should be there at all.",
    "line": "Look at {}.",
    "missing_case": "A case is missing at or before {}.",
    "missing_before": "A step is missing before {}.",
    "missing_after": "A step or a case is missing after {}.",
    "falls_off": "After {}, the function can end without returning anything, and so gives None.",
}
# These are about Python itself, so the exercise's hints do not fit.
PYTHON_WORDS = {
    "self": "`self` is missing on {}.",
    "spelling": "A name on {} is misspelt.",
    "unknown_name": "A name on {} has not been given a value. Which variable do you mean?",
    "import": "A name on {} has not been imported.",
    "not_called": "A function or method on {} is named, but not called.",
    "no_return": "The value on {} is worked out, but not returned.",
    "print": "The answer on {} is printed. Printing shows a value, but does not return it.",
    "none": "A method on {} changes its list in place and gives None, but its result is used.",
    "unused": "The value on {} is worked out, and then thrown away.",
    "assign": "On {}, a value is compared where it should be assigned.",
    "comma": "Two texts on {} have no comma between them, so Python joins them into one.",
    "invisible": "A text on {} holds an invisible character, spelt out below between < and >. "
    "Such characters often come with copied symbols or emoji.",
}


def explain_slips(slips: Sequence[Slip], checks: int, name_files: bool) -> str:
    places = [f"line {s.edit.line}" + (f" of {s.edit.file}" if name_files else "") for s in slips]
    looks = [(WORDS | PYTHON_WORDS)[s.kind].format(at) for s, at in zip(slips, places, strict=True)]
    what = {1: "this check", 2: "both of these checks"}.get(checks, f"all {checks} of these checks")
    if len(slips) == 1:
        return f"{looks[0]} One small change there makes {what} pass."
    return (
        f"{' '.join(dict.fromkeys(looks))} Together, {len(slips)} small changes make {what} pass."
    )
