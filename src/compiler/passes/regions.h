// Many steps would work in any order of the axes. The values that such steps connect make a region,
// which can change its order as a whole.

#ifndef FL_COMPILER_PASSES_REGIONS_H
#define FL_COMPILER_PASSES_REGIONS_H

#include "compiler/passes/permutation.h"

typedef enum fl_role {
    FL_ROLE_DATA,
    FL_ROLE_AXES,      // Names some axes.
    FL_ROLE_PER_AXIS,  // Has a row for each axis.
    FL_ROLE_OTHER,
} fl_role;

// The inputs of an op. Any further ones are like the last.
typedef struct fl_operand_roles {
    const fl_op *op;
    fl_role roles[3];
} fl_operand_roles;

typedef struct fl_member {
    struct fl_member *parent;  // Leads to the leader of its region. NULL outside any.
    int inner_readers;
    bool is_inner_result;
    bool stays;       // It is needed in the old order too.
    fl_tensor *twin;  // In the new order.

    // Of a leader.
    fl_permutation order;
    int64_t heaviest;  // The weight of the transposition that proposed that order.
    int64_t gain;
    int new_values;
    int new_steps;
    fl_tensor *axes[2];  // If it is to change, for transposing into the new order and out of it.
} fl_member;

// The arrays start zeroed.
typedef struct fl_regions {
    fl_program *program;
    fl_member *members;              // For each value.
    const fl_operand_roles **rules;  // For each step, or NULL if it is in no region.
    int value_count;
} fl_regions;

// Finds the regions, and chooses those that gain by another order and that the program has room
// for.
fl_status fl_choose_regions(const fl_regions *regions);

// NULL outside any region.
fl_member *fl_leader_of(const fl_regions *regions, fl_tensor *tensor);

static inline fl_member *fl_member_of(const fl_regions *regions, fl_tensor *tensor) {
    return &regions->members[fl_value_of(tensor) - regions->program->values];
}

static inline fl_role fl_role_of(const fl_operand_roles *rule, int input) {
    return rule->roles[fl_min_int(input, FL_COUNT(rule->roles) - 1)];
}

#endif
