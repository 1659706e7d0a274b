// The distinct elements of a vector, in the order of their first appearance.

#include "engines/order/keys.h"
#include "ops/order/order.h"
#include "values/key_set.h"

enum { DISTINCT, NUMBERS };
enum { TYPES = FL_TYPES_ORDERED | FL_TYPE(String) };

// In the scratch.
typedef struct unique_table {
    fl_string *cells;  // The bytes of each distinct element, in the input.
    fl_key_set set;
} unique_table;

static fl_status unique_shape(fl_call *call) {
    call->outputs[NUMBERS]->shape = call->inputs[0]->shape;
    return FL_OK;
}

static fl_status unique_plan(fl_call *call) {
    const size_t count = fl_tensor_count(call->inputs[0]);
    const size_t cell_bytes = fl_size_mul(count, sizeof(fl_string));
    return fl_env_reserve_scratch(call->env, fl_size_add(cell_bytes, fl_key_set_bytes(count)));
}

// An element without a key equals no other.
static size_t number_of(unique_table *table, const fl_key *key, fl_string cell) {
    table->cells[table->set.count] = cell;
    return key ? fl_key_set_add(&table->set, key) : fl_key_set_skip(&table->set);
}

// Fills the block with the numbers of `count` elements. Each NaN is distinct.
static void number_block(unique_table *table, const fl_tensor *input, size_t first, size_t count,
                         fl_block *block) {
    if (input->type == kTfLiteString) {
        for (size_t i = 0; i < count; i++) {
            const fl_string text = fl_strings_get(input, first + i);
            const fl_key key = fl_key_of_text(text);
            block->uints[i] = number_of(table, &key, text);
        }
        return;
    }
    const size_t size = fl_type_size(input->type);
    const char *from = (const char *)input->data + first * size;
    fl_order_keys(FL_LARGEST_FIRST, input->type, block, from, count);
    for (size_t i = 0; i < count; i++) {
        const bool is_nan = block->uints[i] == 0 && fl_type_in(input->type, FL_TYPES_FLOAT);
        const fl_key key = fl_key_of_integer(block->uints[i]);
        const fl_string cell = {from + i * size, size};
        block->uints[i] = number_of(table, is_nan ? NULL : &key, cell);
    }
}

static fl_status unique_run(fl_call *call) {
    const fl_tensor *input = call->inputs[0];
    const fl_tensor *numbers = call->outputs[NUMBERS];
    const size_t count = fl_tensor_count(input);
    unique_table table = {.cells = call->env->scratch};
    fl_key_set_init(&table.set, table.cells + count, count);
    FL_TRY(fl_call_allocate(call, NUMBERS, &input->shape));
    for (size_t first = 0; first < count; first += FL_BLOCK) {
        const size_t length = fl_min_size(FL_BLOCK, count - first);
        char *to = (char *)numbers->data + first * fl_type_size(numbers->type);
        fl_block block;
        number_block(&table, input, first, length, &block);
        fl_narrow(numbers->type, to, &block, length);
    }
    fl_tensor *distinct = call->outputs[DISTINCT];
    FL_TRY(fl_call_allocate(call, DISTINCT, &(fl_shape){1, {(int32_t)table.set.count}}));
    if (distinct->type == kTfLiteString) {
        return fl_strings_pack(call->pool, distinct, table.cells);
    }
    for (size_t i = 0; i < table.set.count; i++) {
        const fl_string cell = table.cells[i];
        memcpy((char *)distinct->data + i * cell.length, cell.data, cell.length);
    }
    return FL_OK;
}

const fl_op fl_op_unique = {
    .inputs = FL_OPERANDS({"input", TYPES, FL_SAME_TYPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"distinct", TYPES, FL_SAME_TYPE}, {"numbers", FL_TYPES_INDEX}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .shape = unique_shape,
    .plan = unique_plan,
    .run = unique_run,
};
