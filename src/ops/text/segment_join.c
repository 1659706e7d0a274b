// Joining the strings that have the same segment id.

#include "engines/copy/gather.h"
#include "engines/elements.h"
#include "engines/text.h"
#include "graph/expect.h"
#include "ops/text/text.h"

enum { INPUT, IDS, COUNT };

// The rows of each segment are a chain. A link is the number of a row plus 1, and 0 ends it.
typedef struct join_job {
    const fl_call *call;
    size_t *firsts;
    size_t *nexts;
    size_t width;
} join_job;

static fl_status join_shape(fl_call *call) {
    fl_shape *shape = &call->outputs[0]->shape;
    FL_TRY(fl_expect_prefix(call, INPUT, IDS, shape));
    FL_TRY(fl_shape_insert(call->error, shape, 0, fl_tensor_int(call->inputs[COUNT], 0)));
    return fl_check_indexable(call->error, call->inputs[IDS], shape->dims[0]);
}

// As in TensorFlow, no separator follows empty strings at the start.
static fl_status write_joined(void *context, size_t index, fl_text *text) {
    const join_job *job = context;
    const fl_reduce_join_params *params = job->call->params;
    bool has_text = false;
    for (size_t link = job->firsts[index / job->width]; link > 0; link = job->nexts[link - 1]) {
        const fl_string string =
            fl_strings_get(job->call->inputs[INPUT], (link - 1) * job->width + index % job->width);
        FL_TRY(has_text ? fl_text_append(text, params->separator) : FL_OK);
        FL_TRY(fl_text_append(text, string));
        has_text |= string.length > 0;
    }
    return FL_OK;
}

static fl_status join_run(fl_call *call) {
    fl_tensor *output = call->outputs[0];
    const size_t segments = (size_t)output->shape.dims[0];
    const size_t rows = fl_tensor_count(call->inputs[IDS]);
    size_t *links = fl_zeroed_scratch(call->env, segments + rows, sizeof *links);
    if (!links) {
        return FL_NO_MEMORY;
    }
    join_job job = {call, links, links + segments, fl_tensor_count(output) / segments};
    for (size_t row = rows; row-- > 0;) {
        size_t segment;
        FL_TRY(fl_read_index(call->error, call->inputs[IDS], row, segments, &segment));
        job.nexts[row] = job.firsts[segment];
        job.firsts[segment] = row + 1;
    }
    return fl_write_strings(call->env, call->pool, output, write_joined, &job);
}

const fl_op fl_op_segment_join = {
    .inputs = FL_OPERANDS({"inputs", FL_TYPE(String)}, {"segment_ids", FL_TYPES_INDEX},
                          {"num_segments", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_reduce_join_params),
    .shape = join_shape,
    .run = join_run,
};
