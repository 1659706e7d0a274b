#include "kernels/normalize/normalize.h"

#include <math.h>

void fl_response_scalar(float *to, const float *from, float *squares, const fl_response *response) {
    for (size_t i = 0; i < response->length; i++) {
        squares[i] = from[i] * from[i];
    }
    for (size_t i = 0; i < response->length; i++) {
        const size_t end = fl_min_size(i + response->radius + 1, response->length);
        float sum = 0;
        for (size_t k = i - fl_min_size(i, response->radius); k < end; k++) {
            sum += squares[k];
        }
        to[i] = from[i] * powf(response->bias + response->alpha * sum, -response->beta);
    }
}

void fl_normalize_init(fl_normalize_kernels *kernels, fl_isa isa) {
    *kernels = (fl_normalize_kernels){fl_response_scalar};
    FL_INIT_VECTORS(fl_normalize_init, isa, kernels);
}
