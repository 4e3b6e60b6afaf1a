// The templates that a random program grows from.
//
// A template has a subject, which is a type. After $, # or %, a letter names a type:
//   t  the subject          s  its scalar
//   u  u32     i  i32       U, I  those with as many components as the subject
//   n  any integer type with as many components    v  any vector of the subject
// $ gives an expression of that type, # a place that can be written, and % the type's name.
//
// These stand for other things:
//   $b  a bool              $w  a u32 that is the same throughout the workgroup
//   $x, $c  a u32 and a bool that are as uniform as the statement that they steer
//   $k  an extreme constant of the subject         $d  a small divisor
//   $m  the subject's width less one               $z  the number of the subject's parts
//   $a  an expression for each of those parts      $g  the size of a workgroup
//   $f  a call of an earlier function, up to its first argument
//   $h  the head of a loop whose counter wraps round
//   $B, $L, $C  the statements of a branch, a loop and a case
//   @   a name of the statement's own
//
// A ? and a letter write nothing:
//   ?n, ?V  make the subject an integer scalar or vector
//   ?F  likewise a float scalar or vector          ?a  any type
//   ?r  the type of some place                     ?p, ?P  of a writable one; an integer one
//   ?u  u32
//   ?v, ?l  @ is a variable or a value, from here on     ?k  @ is a counter, in this statement
#pragma once

#include "random/types.h"

// What must be so for a template to be used.
enum {
    // Of the program. Most are written in both languages, and have neither of the first two.
    WGSL = 1 << 0,
    GLSL = 1 << 1,
    SUBGROUPS = 1 << 2,
    COOPERATES = 1 << 3,
    // Of the subject.
    INTEGER = 1 << 4,
    SIGNED = 1 << 5,
    UNSIGNED = 1 << 6,
    FLOAT = 1 << 7,
    WORD = 1 << 8, // an integer of 32 bits
    SCALAR = 1 << 9,
    VECTOR = 1 << 10,
    MATRIX = 1 << 11,
    AGGREGATE = 1 << 12, // a matrix, array or struct
    // Of the place in the program.
    TOGETHER = 1 << 13, // the whole workgroup is here, so a barrier may be
    APART = 1 << 14,
    MAY_NEST = 1 << 15,
    MAY_LOOP = 1 << 16,
    MAY_BREAK = 1 << 17,
    MAY_CONTINUE = 1 << 18,
    MAY_RETURN = 1 << 19,
    MAY_CALL = 1 << 20
};

typedef struct Rule {
    const char *text; // NULL ends a list
    uint32_t needs;
    uint32_t weight; // 0 counts as 1
} Rule;

extern const Rule value_rules[], bool_rules[], uniform_rules[], statement_rules[];
// What every program starts with, after its structs.
extern const char common_declarations[];
