// Holds a run to the budget of an exercise's case.
#ifndef TILESTEP_LESSON_BUDGET_H
#define TILESTEP_LESSON_BUDGET_H

#include "check/check.h"
#include "lesson/exercise.h"

// Adds an `over-budget` finding for each limit that a launch passes, at the access that passes it.
void ts_check_budget(const ts_exercise_case *tried, ts_run_ref run, ts_checker *checker);

#endif
