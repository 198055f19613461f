;; A library that is linked into the guest, and gives it the native sandbox's hashes for text.
;;
;; The guest's Python would use FNV, with a key that is drawn anew for each build, and the builder
;; passes on no PYTHONHASHSEED. This runs before Python starts, and puts in SipHash-1-3 with a key
;; of 0. A set goes by the low bits of a hash, so the 32 that fit nearly always give the same order.
(module
  (@dylink.0 (mem-info (table 1 0)))
  (import "env" "memory" (memory 0))
  (import "env" "__indirect_function_table" (table 0 funcref))
  (import "env" "__table_base" (global $slot i32))
  (import "env" "PyHash_GetFuncDef" (func $definition (result i32)))

  ;; The first field of Python's definition points to the function.
  (elem (global.get $slot) func $siphash13)
  (func (export "_initialize")
    (i32.store (call $definition) (global.get $slot)))

  ;; One round, which takes in one word.
  (func $round (param $a i64) (param $b i64) (param $c i64) (param $d i64) (param $word i64)
    (result i64 i64 i64 i64)
    (local.set $d (i64.xor (local.get $d) (local.get $word)))
    (local.set $a (i64.add (local.get $a) (local.get $b)))
    (local.set $c (i64.add (local.get $c) (local.get $d)))
    (local.set $b (i64.xor (i64.rotl (local.get $b) (i64.const 13)) (local.get $a)))
    (local.set $d (i64.xor (i64.rotl (local.get $d) (i64.const 16)) (local.get $c)))
    (local.set $a (i64.add (i64.rotl (local.get $a) (i64.const 32)) (local.get $d)))
    (local.set $c (i64.add (local.get $c) (local.get $b)))
    (i64.xor (local.get $a) (local.get $word))
    (i64.xor (i64.rotl (local.get $b) (i64.const 17)) (local.get $c))
    (i64.rotl (local.get $c) (i64.const 32))
    (i64.xor (i64.rotl (local.get $d) (i64.const 21)) (local.get $a)))

  ;; The last word: the bytes that are left over, under the lowest byte of the size.
  (func $last (param $at i32) (param $end i32) (param $size i32) (result i64)
    (local $word i64)
    (block $done
      (loop $bytes
        (br_if $done (i32.eq (local.get $end) (local.get $at)))
        (local.set $end (i32.sub (local.get $end) (i32.const 1)))
        (local.set $word
          (i64.or (i64.shl (local.get $word) (i64.const 8)) (i64.load8_u (local.get $end))))
        (br $bytes)))
    (i64.or (local.get $word) (i64.shl (i64.extend_i32_u (local.get $size)) (i64.const 56))))

  ;; The four words of the state stay on the stack throughout.
  (func $siphash13 (param $at i32) (param $size i32) (result i32)
    (local $end i32) (local $d i64)
    (local.set $end (i32.add (local.get $at) (local.get $size)))
    (i64.const 0x736f6d6570736575) (i64.const 0x646f72616e646f6d)
    (i64.const 0x6c7967656e657261) (i64.const 0x7465646279746573)
    (block $done (param i64 i64 i64 i64) (result i64 i64 i64 i64)
      (loop $words (param i64 i64 i64 i64) (result i64 i64 i64 i64)
        (br_if $done (i32.lt_u (i32.sub (local.get $end) (local.get $at)) (i32.const 8)))
        (call $round (i64.load (local.get $at)))
        (local.set $at (i32.add (local.get $at) (i32.const 8)))
        (br $words)))
    (call $round (call $last (local.get $at) (local.get $end) (local.get $size)))
    (local.set $d) (i64.xor (i64.const 0xff)) (local.get $d)
    (call $round (i64.const 0)) (call $round (i64.const 0)) (call $round (i64.const 0))
    (i64.xor) (i64.xor) (i64.xor)
    (i32.wrap_i64)))
