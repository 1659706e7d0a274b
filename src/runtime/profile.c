#include "runtime/profile.h"

#include "base/clock.h"

fl_status fl_profile_step(fl_step *step, fl_status (*run)(fl_step *step)) {
    fl_env *env = step->call.env;
    const fl_work outer = env->work;
    env->work = (fl_work){0};
    const int64_t began = fl_nanoseconds();
    const fl_status status = run(step);
    const uint64_t elapsed = (uint64_t)(fl_nanoseconds() - began);

    step->runs++;
    step->work.kernel = env->work.kernel ? env->work.kernel : step->work.kernel;
    step->work.multiply_adds += env->work.multiply_adds;
    step->work.nanoseconds += elapsed - env->work.nanoseconds;
    env->work = outer;
    env->work.nanoseconds += elapsed;
    return status;
}

void fl_profile_clear(fl_program *program) {
    for (int i = 0; i < program->step_count; i++) {
        program->steps[i].runs = 0;
        program->steps[i].work = (fl_work){0};
    }
    for (fl_program *child = program->first_child; child; child = child->next_sibling) {
        fl_profile_clear(child);
    }
}

void fl_profile_visit(const fl_program *program, int depth, fl_step_visitor *visit, void *context) {
    for (int i = 0; i < program->step_count; i++) {
        const fl_step *step = &program->steps[i];
        if (step->runs == 0) {
            continue;
        }
        visit(context, program, step, depth);
        const fl_program *child = step->first_callee;
        for (int k = 0; k < step->callee_count; k++, child = child->next_sibling) {
            fl_profile_visit(child, depth + 1, visit, context);
        }
    }
}
