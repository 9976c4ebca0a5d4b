"""The course around the library: exercises, quizzes, grading and the learner's workspace."""
