"""What a student is told about each kind of edit. It names the place, and never the new code."""

from collections.abc import Sequence

from grader.judge.session.messages import Repair, Slip
from grader.scores.result import Edit, Failure

# Each is true of any edit of its kind that makes checks pass. "{}" is "line 31".
WORDS = {
    "comparison": "Look at the comparison on {}.",
    "condition": "Look at the condition on {}: when is it true, and when should it be?",
    "operator": "Look at the operator or sign on {}.",
    "formula": "Look at the calculation on {}.",
    "rounding": "Look at the rounding on {}: what if the number is whole already?",
    "brackets": "Look at the brackets on {}.",
    "number": "Look at the numbers on {}.",
    "off_by_one": "A value on {} is off by one.",
    "index": "Look at which item, or which part of a sequence, is used on {}.",
    "text": "Look at the text in quotes on {}, character by character.",
    "recursion": "Look at the call of `{function}` on {}: what has to be done with its answer?",
    "the_rest": "Look at {}. Is one run of that loop enough to deal with every item?",
    "quotes": "Look at the quotes on {}. A word in quotes is a text, and one without is a name.",
    "braces": "Look at the f-string on {}: it fills in only what stands between {{ and }}.",
    "def_name": "Look at the name after `def` on {}: is it the one that gets called?",
    "direction": "Look at the two sides of the `=` on {}: which of them should change?",
    "no_else": "Look at when {} runs: should it depend on the cases above it?",
    "value": "Look at the values that are used on {}.",
    "type": "Look at the type of the value that is made on {}.",
    "conversion": "A value on {} is used as it is, but needs one more step first.",
    "name": "Look at the names on {}: is each the variable or attribute that you mean?",
    "function": "Look at which function or method is called on {}.",
    "arguments": "Look at the arguments of the call on {}.",
    "parameters": "Look at the parameters on {}: how many arguments must it take?",
    "decorator": "Look at the method at {}: does it need a decorator with `@`, and which?",
    "swap": "Look at {}: the second uses a value that the first has just replaced.",
    "extra_call": "Look at the calls on {}: is each of them needed?",
    "order": "Two things on {} are in the wrong order.",
    "case_order": "The case on {} is tested too early. Which case has to come first?",
    "branch": "Look at the first word of {}: should it be `if`, `elif` or `while`?",
    "loop": "Look at what the loop on {} goes through.",
    "jump": "Look at what happens after {}: should the loop go on, or end?",
    "returned": "Look at the value that is returned on {}.",
    "extra_return": "The function returns too early, on {}.",
    "indentation": "Look at the indentation of {}: which block should it belong to?",
    "return_in_loop": "Look at the indentation of {}: how many rounds of its loop can run?",
    "placement": "The statement on {} runs at the wrong moment.",
    "extra": "Look at whether {} should be there at all.",
    "line": "Look at {}.",
    "lines": "Look at {}.",
    "format": "Look at how the value is formatted on {}.",
    "missing_case": "There is a case that has to be dealt with before {} runs, or on that line.",
    "missing_before": "A step is missing before {}.",
    "missing_after": "A step or a case is missing after {}.",
    "falls_off": "After {}, `{function}` can end without returning anything, and so gives None.",
}
# These are about Python itself, so the exercise's hints do not fit.
PYTHON_WORDS = {
    "self": "`self` is missing on {}.",
    "spelling": "A name on {} is misspelt.",
    "unknown_name": "A name on {} has not been given a value. Which variable do you mean?",
    "never_set": "A variable needs a first value before {}.",
    "hides_built_in": "The variable on {} has the name of one of Python's own functions, "
    "so that function can no longer be called.",
    "rebound": "The `=` on {} makes a parameter stand for a new list. "
    "The list that `{function}` was given does not change.",
    "last_item": "The loop has ended by {}, so its variable holds its last item, "
    "and not the one that the loop was looking for.",
    "part_for_item": "The loop before {} keeps only a part of the item that it looks for. "
    "The lines after it need the whole item.",
    "own_method": "On {}, `self` gives this class's own method, and not that of its parent class.",
    "each_item": "On {}, `and` or `or` is used on whole arrays or columns. "
    "They work on one value, and not item by item.",
    "append": "On {}, `+=` adds the items of a value to a list, and not that value as one item.",
    "typed_text": "On {}, what `input()` gave is used as a number, but it is a text.",
    "import": "A name on {} has not been imported.",
    "not_called": "A function or method on {} is named, but not called.",
    "no_return": "The value on {} is worked out, but not returned.",
    "print": "`{function}` prints its answer, on {}. To print a value is not to return it.",
    "not_printed": "`{function}` returns its answer, on {}. Returning a value does not print it.",
    "alias": "No copy is made on {}, so two names stand for one list, or other container. "
    "A change that is made through one name shows through the other.",
    "argument": "On {}, `{function}` changes the very list, or other container, that it was given. "
    "Whoever passed it sees that change.",
    "changed_in_loop": "The loop on {} goes through a container that is changed inside the loop.",
    "default": "The default value on {} is made only once. So all calls of `{function}` "
    "that use it share it, with all that earlier calls and checks have put in.",
    "class_state": "The attribute on {} belongs to the class, so all of its objects share "
    "one value. Each needs its own, set on `self` in `__init__`. The answers below "
    "include what earlier checks have left in it.",
    "never_called": "`{function}`, which starts on {}, is never called.",
    "not_raised": "The exception on {} is made, but not raised.",
    "stuck": "The loop that ends on {} never sets the variable that its condition tests.",
    "super": "The call `super().__init__(...)` is missing before {}, so the parent class "
    "never sets up its part of the object.",
    "text_order": "On {}, numbers are compared as texts. As a text, '10' comes before '9'.",
    "input_text": "The `input()` on {} gives a text, even if digits are typed. A number is needed.",
    "none": "A method on {} changes its list in place and gives None, but its result is used.",
    "unused": "The value on {} is worked out, and then thrown away.",
    "assign": "On {}, a value is compared where it should be assigned.",
    "comma": "Two texts on {} have no comma between them, so Python joins them into one.",
    "invisible": "A text on {} holds an invisible character, spelt out below between < and >. "
    "Such characters often come with copied symbols or emoji.",
}
STATE = {"class_state", "default"}  # what a call gives then depends on those of other checks


def explain_repair(repair: Repair, ids: Sequence[str], name_files: bool, shown: Failure) -> str:
    """`shown` is how the first of the checks with these `ids` has failed."""
    checks, fixed = len(ids), sum(id in repair.checks for id in ids)

    def place(edit: Edit, more: Sequence[int] = ()) -> str:
        lines = _listed([f"line {line}" for line in (edit.line, *more)])
        return lines + (f" of {edit.file}" if name_files else "")

    slips = sorted(repair.slips, key=lambda slip: slip.edit.line)
    alike: dict[tuple[str, str], list[Slip]] = {}  # by file and words, which are said once
    for slip in slips:
        words = (WORDS | PYTHON_WORDS)[slip.kind].replace("{function}", slip.function)
        alike.setdefault((slip.edit.file, words), []).append(slip)
    looks = [
        words.format(place(first.edit, [*first.more_lines, *(n for s in rest for n in s.lines)]))
        for (_, words), (first, *rest) in alike.items()
    ]
    what = {1: "this check", 2: "both of these checks"}.get(checks, f"all {checks} of these checks")
    if waiting := checks - fixed:  # they were not run, and fail once they are
        what = f"{fixed} of these checks"
    claim = "one small change there makes"
    if repair.rivals:
        lines = " or ".join(place(edit) for edit in repair.rivals)
        looks.append(f"You could also change {lines}. One is enough, and the rest may be right.")
        claim = (
            f"one change on {'any of these lines' if repair.rivals[1:] else 'either line'} makes"
        )
    elif len(slips) > 1 or slips[0].more_lines or slips[0].kind in STATE:
        claim = "changing the code there makes"
    if repair.after:
        lines = _listed([place(s.edit, s.more_lines) for s in repair.after])
        claim = f"with {lines} put right too, {claim}"
    told = [*looks, f"{claim[0].upper()}{claim[1:]} {what} pass."]
    if any(s.edit.file == shown.file and shown.line in s.lines for s in repair.after):
        told.append(f"For now, the example below stops at line {shown.line}.")
    if waiting:
        told.append("The rest could not be run before that, and need more than this.")
    if repair.beyond:
        lines = _listed([*map(place, repair.beyond)])
        told.append(f"On inputs that no check has, {lines} may go wrong too.")
    return " ".join(told)


def _listed(texts: Sequence[str]) -> str:
    *others, last = dict.fromkeys(texts)
    return f"{', '.join(others)} and {last}" if others else last
