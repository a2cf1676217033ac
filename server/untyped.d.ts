// Types for the parts we use of what ships without any.

declare module "@alexaltea/capstone-js" {
  export interface CapstoneHandle {
    handle_ptr: number;
    option(name: number, value: number): void;
    close(): void;
  }
  export interface CapstoneModule {
    ARCH_X86: number;
    ARCH_ARM: number;
    ARCH_ARM64: number;
    MODE_THUMB: number;
    MODE_V8: number;
    MODE_64: number;
    MODE_LITTLE_ENDIAN: number;
    OPT_SYNTAX: number;
    OPT_SYNTAX_ATT: number;
    _malloc(bytes: number): number;
    _free(pointer: number): void;
    /** 0 at the end of the code, and at bytes that it does not know. */
    _cs_disasm_iter(
      engine: number,
      next: number,
      remaining: number,
      address: number,
      instruction: number,
    ): number;
    getValue(pointer: number, type: "i32"): number;
    setValue(pointer: number, value: number | bigint, type: "i32" | "i64"): void;
    writeArrayToMemory(bytes: Uint8Array, pointer: number): void;
    Capstone: new (architecture: number, mode: number) => CapstoneHandle;
  }
  export default function load(settings: {
    instantiateWasm(imports: Record<string, object>, receive: (instance: object) => void): void;
  }): Promise<CapstoneModule>;
}

declare module "gecko-profiler-demangle/index_bg.js" {
  export function __wbg_set_wasm(exports: Record<string, unknown>): void;
  export function demangle_any(name: string): string;
}

// TypeScript declares WebAssembly only together with the DOM.
declare namespace WebAssembly {
  const Module: new (code: Uint8Array) => object;
  function compile(code: Uint8Array): Promise<object>;
  class Memory {
    /** Another one after the memory has grown. */
    readonly buffer: ArrayBuffer;
  }
  const Instance: new (
    module: object,
    imports: Record<string, object>,
  ) => { exports: Record<string, unknown> };
}
