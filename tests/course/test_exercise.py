import pickle

from grader.course.exercise import Exercise


def test_it_can_be_sent_to_a_judge_while_another_thread_reads_it(toy_course):
    exercise = Exercise.from_course(toy_course, "shapes")

    class Interrupted(pickle.Pickler):
        def persistent_id(self, value):
            if value is exercise.manifest:
                assert exercise.digest  # a page fills this cached value in mid-send

    with (toy_course / "sent").open("w+b") as file:
        Interrupted(file).dump(exercise)
        file.seek(0)
        assert pickle.load(file) == exercise
