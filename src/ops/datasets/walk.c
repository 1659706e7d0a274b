#include "ops/datasets/walk.h"

static void release_dataset(fl_buffer *buffer) {
    const fl_dataset *dataset = fl_buffer_data(buffer);
    fl_buffer_release(dataset->source);
    fl_buffer_release(dataset->function);
    fl_buffer_release(dataset->state);
    fl_buffer_release(dataset->operands);
}

const fl_buffer_kind fl_dataset_buffer_kind = {"dataset", release_dataset};

fl_status fl_dataset_open(fl_error *error, const fl_tensor *variant, fl_buffer **dataset) {
    const bool is_variant = variant->type == kTfLiteVariant && variant->shape.rank == 0;
    *dataset = is_variant ? *(fl_buffer **)variant->data : NULL;
    if (!*dataset || (*dataset)->kind != &fl_dataset_buffer_kind) {
        return FL_FAIL(error, "%s holds no dataset", fl_tensor_text(variant).text);
    }
    return FL_OK;
}

// One dataset during a walk. It is the consumer of its source.
typedef struct stage {
    fl_consumer consumer;
    const fl_dataset *dataset;
    fl_consumer *next;
    uint64_t seen;
    // The state of a scan, or the items of a batch so far, one element after another.
    fl_buffer *pending;
} stage;

static fl_status emit(stage *self, fl_buffer *element) {
    FL_TRY(fl_env_poll(self->consumer.call->env));
    FL_TRY(self->next->accept(self->next, element));
    self->consumer.is_sated |= self->next->is_sated;
    return FL_OK;
}

// Emits the tuple that `make` makes.
static fl_status emit_new(stage *self, size_t length, fl_status (*make)(stage *, fl_list *)) {
    fl_buffer *element;
    FL_TRY(fl_tuple_create(self->consumer.call->pool, length, &element));
    fl_status status = make(self, fl_tuple(element));
    status = status == FL_OK ? emit(self, element) : status;
    fl_buffer_release(element);
    return status;
}

static fl_status make_slices(stage *self, fl_list *element) {
    for (size_t i = 0; i < element->length; i++) {
        const fl_tensor *whole = &fl_tuple(self->dataset->operands)->items[i];
        fl_shape shape = whole->shape;
        fl_shape_remove(&shape, 0);
        FL_TRY(fl_item_slice(self->consumer.call->pool, &element->items[i], whole,
                             (size_t)self->seen * fl_shape_count(&shape), &shape));
    }
    return FL_OK;
}

static fl_status walk_slices(stage *self) {
    const fl_list *wholes = fl_tuple(self->dataset->operands);
    const uint64_t count = (uint64_t)wholes->items[0].shape.dims[0];
    for (; self->seen < count && !self->consumer.is_sated; self->seen++) {
        FL_TRY(emit_new(self, wholes->length, make_slices));
    }
    return FL_OK;
}

// `seen` is the number itself.
static fl_status make_number(stage *self, fl_list *element) {
    fl_tensor *number = &element->items[0];
    *number = (fl_tensor){.type = kTfLiteInt64, .bytes = sizeof(int64_t)};
    FL_TRY(fl_tensor_allocate(self->consumer.call->pool, number));
    *(uint64_t *)number->data = self->seen;
    return FL_OK;
}

static fl_status walk_range(stage *self) {
    const int64_t stop = fl_dataset_number(self->dataset, 1);
    const int64_t step = fl_dataset_number(self->dataset, 2);
    int64_t number = fl_dataset_number(self->dataset, 0);
    while ((step > 0 ? number < stop : number > stop) && !self->consumer.is_sated) {
        self->seen = (uint64_t)number;
        FL_TRY(emit_new(self, 1, make_number));
        self->consumer.is_sated |= __builtin_add_overflow(number, step, &number);
    }
    return FL_OK;
}

static fl_status use_results(stage *self, fl_buffer *element, fl_buffer *results) {
    fl_error *error = self->consumer.call->error;
    if (self->dataset->kind == FL_DATASET_MAP) {
        return emit(self, results);
    }
    if (fl_tuple(results)->length != 1) {
        return FL_FAIL(error, "the function has %zu results, but must have one",
                       fl_tuple(results)->length);
    }
    const fl_tensor *result = fl_tuple(results)->items;
    if (self->dataset->kind == FL_DATASET_FLAT_MAP) {
        fl_buffer *inner;
        FL_TRY(fl_dataset_open(error, result, &inner));
        FL_TRY(fl_dataset_walk(inner, self->next));
        self->consumer.is_sated = self->next->is_sated;
        return FL_OK;
    }
    if (result->type != kTfLiteBool || result->shape.rank != 0) {
        return FL_FAIL(error, "the predicate gives %s, but must give a scalar bool",
                       fl_tensor_text(result).text);
    }
    if (fl_tensor_int(result, 0)) {
        return emit(self, element);
    }
    self->consumer.is_sated = self->dataset->kind == FL_DATASET_TAKE_WHILE;
    return FL_OK;
}

static fl_status accept_for_function(fl_consumer *consumer, fl_buffer *element) {
    stage *self = (stage *)consumer;
    fl_buffer *results = NULL;
    fl_status status = fl_function_run(consumer->call, self->dataset->function, element,
                                       self->dataset->operands, &results);
    status = status == FL_OK ? use_results(self, element, results) : status;
    fl_buffer_release(results);
    return status;
}

// The results of the function are the new state and then the element, which moves out.
static fl_status make_scanned(stage *self, fl_list *element) {
    const fl_list *results = fl_tuple(self->pending);
    const size_t first = results->length - element->length;
    for (size_t i = 0; i < element->length; i++) {
        FL_TRY(fl_item_keep(self->consumer.call->pool, &element->items[i],
                            &results->items[first + i]));
    }
    fl_list *state;
    return fl_list_edit(&self->pending, first, &state);
}

static fl_status accept_for_scan(fl_consumer *consumer, fl_buffer *element) {
    stage *self = (stage *)consumer;
    const fl_dataset *dataset = self->dataset;
    FL_TRY(fl_function_run(consumer->call, dataset->function, element, dataset->operands,
                           &self->pending));
    return emit_new(self, fl_tuple(self->pending)->length - fl_tuple(dataset->state)->length,
                    make_scanned);
}

static fl_status walk_scan(stage *self) {
    self->consumer.accept = accept_for_scan;
    self->pending = fl_buffer_retain(self->dataset->state);
    return fl_dataset_walk(self->dataset->source, &self->consumer);
}

static fl_status walk_chain(stage *self) {
    fl_buffer *second;
    FL_TRY(fl_dataset_open(self->consumer.call->error, fl_tuple(self->dataset->operands)->items,
                           &second));
    FL_TRY(fl_dataset_walk(self->dataset->source, self->next));
    return self->next->is_sated ? FL_OK : fl_dataset_walk(second, self->next);
}

// A negative count stands for all, and as an unsigned number is never reached.
static uint64_t count_of(const stage *self) {
    return (uint64_t)fl_dataset_number(self->dataset, 0);
}

static fl_status accept_counted(fl_consumer *consumer, fl_buffer *element) {
    stage *self = (stage *)consumer;
    self->seen++;
    if (self->dataset->kind == FL_DATASET_SKIP && self->seen <= count_of(self)) {
        return FL_OK;
    }
    consumer->is_sated = self->dataset->kind == FL_DATASET_TAKE && self->seen == count_of(self);
    return emit(self, element);
}

static fl_status walk_repeats(stage *self) {
    for (uint64_t round = 0; round < count_of(self) && !self->consumer.is_sated; round++) {
        self->seen = 0;
        FL_TRY(fl_dataset_walk(self->dataset->source, &self->consumer));
        self->consumer.is_sated |= self->seen == 0;
    }
    return FL_OK;
}

static fl_status make_batch(stage *self, fl_list *batch) {
    fl_call *call = self->consumer.call;
    for (size_t i = 0; i < batch->length; i++) {
        const fl_selection column = {fl_tuple(self->pending)->items + i, batch->length,
                                     (size_t)self->seen};
        fl_tensor *whole = &batch->items[i];
        *whole = (fl_tensor){.type = column.items->type, .shape = column.items->shape};
        FL_TRY(fl_shape_insert(call->error, &whole->shape, 0, (int64_t)column.count));
        FL_TRY(fl_tensor_size(call->error, whole->type, &whole->shape, &whole->bytes));
        FL_TRY(whole->type == kTfLiteString ? FL_OK : fl_tensor_allocate(call->pool, whole));
        FL_TRY(fl_items_join(call->pool, &column, whole));
    }
    return FL_OK;
}

static fl_status emit_batch(stage *self) {
    FL_TRY(emit_new(self, fl_tuple(self->pending)->length / (size_t)self->seen, make_batch));
    self->seen = 0;
    fl_list *pending;
    return fl_list_edit(&self->pending, 0, &pending);
}

static fl_status accept_for_batch(fl_consumer *consumer, fl_buffer *element) {
    stage *self = (stage *)consumer;
    const fl_list *tuple = fl_tuple(element);
    const size_t first = fl_tuple(self->pending)->length;
    if (first != self->seen * tuple->length) {
        return FL_FAIL(consumer->call->error, "the elements of a batch differ in their components");
    }
    fl_list *pending;
    FL_TRY(fl_list_edit(&self->pending, first + tuple->length, &pending));
    for (size_t i = 0; i < tuple->length; i++) {
        const fl_tensor *item = &tuple->items[i];
        const fl_tensor *earliest = &pending->items[i];
        FL_TRY(fl_item_keep(consumer->call->pool, &pending->items[first + i], item));
        if (item->type != earliest->type || !fl_type_in(item->type, FL_TYPES_MOVABLE) ||
            !fl_shape_equal(&item->shape, &earliest->shape)) {
            return FL_FAIL(consumer->call->error, "it cannot batch %s with %s",
                           fl_tensor_text(earliest).text, fl_tensor_text(item).text);
        }
    }
    return ++self->seen == count_of(self) ? emit_batch(self) : FL_OK;
}

static fl_status walk_batches(stage *self) {
    const bool drops_remainder = fl_dataset_number(self->dataset, 1);
    self->consumer.accept = accept_for_batch;
    FL_TRY(fl_tuple_create(self->consumer.call->pool, 0, &self->pending));
    FL_TRY(fl_dataset_walk(self->dataset->source, &self->consumer));
    return self->seen > 0 && !drops_remainder ? emit_batch(self) : FL_OK;
}

static fl_status walk_stage(stage *self) {
    const fl_dataset *dataset = self->dataset;
    self->consumer.accept = dataset->function ? accept_for_function : accept_counted;
    switch (dataset->kind) {
    case FL_DATASET_SLICES:
        return walk_slices(self);
    case FL_DATASET_SINGLE:
        return emit(self, dataset->operands);
    case FL_DATASET_RANGE:
        return walk_range(self);
    case FL_DATASET_SCAN:
        return walk_scan(self);
    case FL_DATASET_CHAIN:
        return walk_chain(self);
    case FL_DATASET_REPEAT:
        return walk_repeats(self);
    case FL_DATASET_BATCH:
        return walk_batches(self);
    case FL_DATASET_TAKE:
        return count_of(self) > 0 ? fl_dataset_walk(dataset->source, &self->consumer) : FL_OK;
    case FL_DATASET_SKIP:
        return count_of(self) <= INT64_MAX ? fl_dataset_walk(dataset->source, &self->consumer)
                                           : FL_OK;
    default:
        return fl_dataset_walk(dataset->source, &self->consumer);
    }
}

fl_status fl_dataset_walk(fl_buffer *dataset, fl_consumer *consumer) {
    const int limit = consumer->call->env->limits.nesting;
    if (*consumer->depth >= limit) {
        return FL_FAIL(consumer->call->error, "datasets are nested more than %d deep", limit);
    }
    FL_TRY(fl_env_poll(consumer->call->env));  // Even empty datasets can be joined without end.
    stage self = {
        {.call = consumer->call, .depth = consumer->depth}, fl_buffer_data(dataset), consumer};
    ++*consumer->depth;
    const fl_status status = walk_stage(&self);
    --*consumer->depth;
    fl_buffer_release(self.pending);
    return status;
}
