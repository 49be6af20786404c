#include "base/text.h"

#include <string.h>

char *hh_put_decimal(char *out, uint64_t value) {
    char *end = out + 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        end++;
    for (char *digit = end; digit > out; value /= 10)
        *--digit = (char)('0' + value % 10);
    return end;
}

struct cursor {
    char *at, *end;
};

static void append(struct cursor *cursor, const char *text, size_t length) {
    length = HH_MIN(length, (size_t)(cursor->end - cursor->at));
    memcpy(cursor->at, text, length);
    cursor->at += length;
}

static void append_number(struct cursor *cursor, char conversion, uint64_t value, size_t width) {
    if (conversion == 'd' && (int64_t)value < 0) {
        append(cursor, "-", 1);
        value = -value;
    }
    if (conversion == 'p')
        append(cursor, "0x", 2);
    char digits[HH_NUMBER_ROOM];
    bool hex = conversion == 'x' || conversion == 'p';
    size_t length = (hex ? hh_put_hex(digits, value) : hh_put_decimal(digits, value)) - digits;
    for (; width > length; width--)
        append(cursor, "0", 1);
    append(cursor, digits, length);
}

size_t hh_vformat(char *out, size_t size, const char *format, va_list arguments) {
    struct cursor cursor = {out, out + size - 1};
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            append(&cursor, format, 1);
            continue;
        }
        size_t width = 0, precision = size;
        for (; *format >= '0' && *format <= '9'; format++)
            width = width * 10 + (size_t)(*format - '0');
        if (*format == '.') {
            precision = (size_t)va_arg(arguments, int);
            format += 2;
        }
        bool wide = *format == 'p';
        for (; *format == 'l' || *format == 'z'; format++)
            wide = true;
        if (*format == 's') {
            const char *text = va_arg(arguments, const char *);
            append(&cursor, text, strnlen(text, precision));
        } else if (*format == 'c') {
            append(&cursor, &(char){(char)va_arg(arguments, int)}, 1);
        } else if (wide) {
            append_number(&cursor, *format, va_arg(arguments, uint64_t), width);
        } else {
            int value = va_arg(arguments, int);
            append_number(&cursor, *format, *format == 'd' ? (uint64_t)value : (unsigned)value,
                          width);
        }
    }
    *cursor.at = '\0';
    return (size_t)(cursor.at - out);
}

size_t hh_format(char *out, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = hh_vformat(out, size, format, arguments);
    va_end(arguments);
    return length;
}
