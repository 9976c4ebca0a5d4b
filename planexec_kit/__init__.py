"""Learn plan-and-execute agents: a planner writes the steps, an executor runs them."""
