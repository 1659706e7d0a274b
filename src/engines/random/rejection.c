// Samples that take any number of draws.

#include <math.h>

#include "engines/random/distributions.h"

uint32_t fl_next_word(fl_words *words) {
    if (words->taken % FL_PHILOX_WORDS == 0) {
        fl_philox_draw(&words->stream, words->block, 1);
    }
    return words->block[words->taken++ % FL_PHILOX_WORDS];
}

// A block makes two numbers, and TensorFlow uses the second first.
typedef struct pair {
    bool is_normal;
    bool has_spare;
    double spare;
} pair;

static double draw(fl_philox *stream, pair *numbers) {
    numbers->has_spare = !numbers->has_spare;
    if (!numbers->has_spare) {
        return numbers->spare;
    }
    uint32_t words[FL_PHILOX_WORDS];
    fl_philox_draw(stream, words, 1);
    numbers->spare = fl_uniform_double(words);
    const double second = fl_uniform_double(words + 2);
    if (!numbers->is_normal) {
        return second;
    }
    const double radius = sqrt(-2 * log(fmax(numbers->spare, 1e-7)));
    numbers->spare = radius * sin(2 * M_PI * second);
    return radius * cos(2 * M_PI * second);
}

// By Marsaglia and Tsang (2000).
double fl_draw_gamma(fl_philox stream, double alpha) {
    pair uniform = {0};
    pair normal = {.is_normal = true};
    if (!(alpha >= 0) || isinf(alpha)) {
        return alpha > 0 ? alpha : NAN;
    }
    if (alpha == 1) {
        return -log1p(-draw(&stream, &uniform));
    }
    const double d = alpha + (alpha < 1 ? 2.0 / 3 : -1.0 / 3);
    const double c = 1.0 / 3 / sqrt(d);
    for (;;) {
        const double x = draw(&stream, &normal);
        const double root = 1 + c * x;
        if (root <= 0) {
            continue;
        }
        const double v = root * root * root;
        const double u = draw(&stream, &uniform);
        if (u < 1 - 0.0331 * (x * x) * (x * x) || log(u) < 0.5 * x * x + d * (1 - v + log(v))) {
            return alpha < 1 ? d * v * pow(draw(&stream, &uniform), 1 / alpha) : d * v;
        }
    }
}

// Stirling's series. Unlike lgamma it sets no global variable.
static double log_factorial(double k) {
    enum { ACCURATE_FROM = 20 };
    double product = 1;
    while (k < ACCURATE_FROM) {
        product *= ++k;
    }
    return (k + 0.5) * log(k) - k + 0.5 * log(2 * M_PI) +
           (1.0 / 12 - (1.0 / 360 - 1 / (1260 * k * k)) / (k * k)) / k - log(product);
}

// By multiplying uniform numbers or, for larger rates, by Hormann's transformed rejection (1993).
double fl_draw_poisson(fl_philox stream, double rate) {
    pair uniform = {0};
    if (!isfinite(rate)) {
        return rate < 0 ? 0 : rate;
    }
    if (rate < 10) {
        const double least = exp(-rate);
        int count = 0;
        double product = draw(&stream, &uniform);
        for (; product > least; count++) {
            product *= draw(&stream, &uniform);
        }
        return count;
    }
    const double b = 0.931 + 2.53 * sqrt(rate);
    const double a = -0.059 + 0.02483 * b;
    for (;;) {
        const double u = draw(&stream, &uniform) - 0.5;
        const double v = draw(&stream, &uniform);
        const double margin = 0.5 - fabs(u);
        const double k = floor((2 * a / margin + b) * u + rate + 0.43);
        if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) {
            return k;
        }
        if (k >= 0 && (margin >= 0.013 || v <= margin) &&
            log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b)) <=
                k * log(rate) - rate - log_factorial(k)) {
            return k;
        }
    }
}
