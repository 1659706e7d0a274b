#include "values/weight_cache.h"

#include <pthread.h>

#include "check.h"

enum { MODEL_BYTES = 1 << 20, PACKED_BYTES = 100000, USERS = 4, FILTERS = 100 };

static char model[MODEL_BYTES];
static atomic_int pack_count;

typedef struct user {
    fl_env env;
    fl_packed packed[FILTERS];
    fl_status status;
} user;

static fl_status pack(void *context, void *to) {
    const fl_tensor *filter = context;
    atomic_fetch_add(&pack_count, 1);
    memset(to, *(const char *)filter->data, PACKED_BYTES);
    return filter->name ? FL_OK : FL_CANCELLED;
}

static fl_tensor filter_at(void *data) {
    return (fl_tensor){
        .data = data, .type = kTfLiteInt8, .constancy = FL_CONSTANT, .shape = {1, {4}}, .name = ""};
}

static fl_status plan(user *who, int slot, fl_tensor filter, uint64_t variant) {
    const fl_tensor *sources[] = {&filter, NULL};
    const fl_layout layout = {.bytes = PACKED_BYTES, .words = {variant}};
    return fl_packed_plan(&who->env, &who->packed[slot],
                          &(fl_packing){layout, sources, FL_COUNT(sources), pack, &filter});
}

static bool packs(user *who, int slot, fl_tensor filter, uint64_t variant) {
    const int before = atomic_load(&pack_count);
    CHECK_EQUAL(plan(who, slot, filter, variant), FL_OK);
    return atomic_load(&pack_count) > before;
}

static void join(user *who, fl_weight_cache *cache) {
    CHECK_EQUAL(fl_env_init(&who->env, 1, 0), FL_OK);
    CHECK_EQUAL(cache ? fl_weight_cache_join(cache, &who->env) : FL_OK, FL_OK);
}

static void leave(user *who) {
    for (int i = 0; i < FILTERS; i++) {
        fl_packed_release(&who->env, &who->packed[i]);
    }
    fl_weight_cache_leave(&who->env);
    fl_env_destroy(&who->env);
    CHECK_EQUAL(who->env.memory.used, 0);
}

static void test_weights_last_as_long_as_a_user(fl_weight_cache *cache) {
    static user first;
    static user second;
    join(&first, cache);
    join(&second, cache);
    CHECK(packs(&first, 0, filter_at(model), 0));
    fl_packed_release(&first.env, &first.packed[0]);
    CHECK(!packs(&first, 0, filter_at(model), 0) && !packs(&first, 1, filter_at(model), 0));
    CHECK_EQUAL(first.env.memory.used / PACKED_BYTES, 1);
    leave(&first);

    second.env.memory.limit = PACKED_BYTES;
    CHECK_EQUAL(plan(&second, 0, filter_at(model), 0), FL_NO_MEMORY);
    second.env.memory.limit = (size_t)2 * PACKED_BYTES;
    CHECK(!packs(&second, 0, filter_at(model), 0));
    leave(&second);

    join(&first, cache);
    CHECK(packs(&first, 0, filter_at(model), 0));
    leave(&first);
}

static void test_what_tells_weights_apart(fl_weight_cache *cache) {
    static user who;
    join(&who, cache);
    CHECK(packs(&who, 0, filter_at(model), 0) && packs(&who, 0, filter_at(model), 1));
    CHECK(!packs(&who, 0, filter_at(model), 0));
    fl_tensor other = filter_at(model);
    other.type = kTfLiteUInt8;
    CHECK(packs(&who, 1, other, 0));
    other.shape = (fl_shape){2, {2, 2}};
    CHECK(packs(&who, 2, other, 0));

    // Outside the model, the contents count and the address does not.
    char folded[2][4] = {"abc", "abc"};
    CHECK(packs(&who, 3, filter_at(folded[0]), 0) && !packs(&who, 4, filter_at(folded[1]), 0));
    folded[0][2] = 'd';
    CHECK(packs(&who, 5, filter_at(folded[0]), 0));

    other.constancy = FL_VARYING;
    CHECK(!packs(&who, 1, other, 0) && !who.packed[1].is_constant && !who.packed[1].is_shared);
    leave(&who);
}

static void test_a_failure_leaves_nothing_behind(fl_weight_cache *cache) {
    static user who;
    join(&who, cache);
    fl_tensor failing = filter_at(model);
    failing.name = NULL;
    CHECK_EQUAL(plan(&who, 0, failing, 0), FL_CANCELLED);
    CHECK(packs(&who, 0, filter_at(model), 0) && !packs(&who, 0, filter_at(model), 0));
    CHECK_EQUAL(who.env.memory.used / PACKED_BYTES, 1);
    leave(&who);
}

static void *plan_all(void *argument) {
    user *who = argument;
    for (int i = 0; i < FILTERS && who->status == FL_OK; i++) {
        who->status = plan(who, i, filter_at(model + i), 0);
    }
    fl_weight_cache_settle(&who->env);
    return NULL;
}

static void test_threads_pack_once(fl_weight_cache *cache) {
    static user users[USERS];
    pthread_t threads[USERS];
    atomic_store(&pack_count, 0);
    for (int i = 0; i < USERS; i++) {
        join(&users[i], cache);
        CHECK_EQUAL(pthread_create(&threads[i], NULL, plan_all, &users[i]), 0);
    }
    for (int i = 0; i < USERS; i++) {
        pthread_join(threads[i], NULL);
        CHECK_EQUAL(users[i].status, FL_OK);
        for (int k = 0; k < FILTERS; k++) {
            const char *packed = users[i].packed[k].data;
            CHECK(packed[0] == model[k] && packed[PACKED_BYTES - 1] == model[k]);
        }
    }
    CHECK_EQUAL(atomic_load(&pack_count), FILTERS);
    for (int i = 0; i < USERS; i++) {
        leave(&users[i]);
    }
}

int main(void) {
    for (int i = 0; i < FILTERS; i++) {
        model[i] = (char)i;
    }
    // The weights of a small model are on the heap, and those of a large one in slabs.
    for (size_t bytes = MODEL_BYTES / 64; bytes <= MODEL_BYTES; bytes *= 64) {
        fl_error error;
        fl_memory memory = fl_memory_default(&error);
        fl_weight_cache *cache = fl_weight_cache_create(&memory);
        fl_weight_cache_add_source(cache, (fl_mapping){model, bytes}, false);
        test_weights_last_as_long_as_a_user(cache);
        test_what_tells_weights_apart(cache);
        test_a_failure_leaves_nothing_behind(cache);
        test_threads_pack_once(cache);
        fl_weight_cache_destroy(cache);
    }
    test_a_failure_leaves_nothing_behind(NULL);
    return check_status();
}
