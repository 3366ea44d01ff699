// The part of the Spark Connect protocol that we speak. Only the numbers and wire types are Spark's: a field that is
// not declared here is skipped, so later servers stay readable.

import type * as Protobuf from 'protobufjs'

const SESSION = 'string session = 1; User user = 2;'

const MESSAGES = `
syntax = "proto3";

message Nothing {}
message User { string id = 1; }

message Relation {
  message Files { string format = 1; map<string, string> options = 3; repeated string paths = 4; }
  message Read { Files files = 2; }
  message Sql { string text = 1; }
  message Kept { string id = 1; }
  message Local { bytes ipc = 1; }
  message Range { int64 start = 1; int64 end = 2; int64 step = 3; int32 partitions = 4; }
  message Gather { Relation input = 1; int32 partitions = 2; bool shuffles = 3; }
  message Column { string name = 1; }
  message Key { Column column = 2; }
  message ByKey { Relation input = 1; repeated Key keys = 2; int32 partitions = 3; }
  message Map { Relation input = 1; Function function = 2; }
  Read read = 2; Sql sql = 10; Local local = 11; Range range = 15; Gather gather = 17; ByKey byKey = 27;
  .Relation.Map map = 28; Kept kept = 37;
}
message Function {
  message Text { string text = 1; }
  message Output { Text unparsed = 24; }
  message Python { Output output = 1; int32 kind = 2; bytes pickle = 3; string version = 4; }
  string name = 1; bool isDeterministic = 2; repeated Relation.Key of = 3; Python python = 4;
}
message Command {
  message Write {
    Relation input = 1; string format = 2; string path = 3; int32 mode = 5;
    repeated string partitionBy = 7; map<string, string> options = 9;
  }
  message View { Relation input = 1; string name = 2; }
  message Keep { Relation input = 1; bool onExecutors = 2; bool atOnce = 3; }
  message Forget { Relation.Kept kept = 1; }
  Write write = 2; View view = 3; Keep keep = 14; Forget forget = 15;
}
message Plan { Relation query = 1; Command command = 2; }

message Type {
  message Decimal { int32 scale = 1; int32 precision = 2; }
  message Text { string collation = 2; }
  message List { Type element = 1; }
  message Member { string name = 1; Type type = 2; }
  message Struct { repeated Member members = 1; }
  message Map { Type key = 1; Type value = 2; }
  oneof kind {
    Nothing BLOB = 2; Nothing BOOLEAN = 3; Nothing TINYINT = 4; Nothing SMALLINT = 5; Nothing INTEGER = 6;
    Nothing BIGINT = 7; Nothing FLOAT = 8; Nothing DOUBLE = 9; Decimal decimal = 10; Text text = 11;
    Nothing DATE = 14; Nothing TIMESTAMPTZ = 15; Nothing TIMESTAMP = 16; Nothing INTERVAL = 17; Nothing duration = 19;
    List list = 20; Struct struct = 21; Map map = 22; Nothing TIME = 28;
  }
}

message ConfigRequest {
  message Setting { string key = 1; string value = 2; }
  message Settings { repeated Setting settings = 1; }
  message Change { Settings set = 1; }
  ${SESSION} Change change = 3; string client = 4;
}
message ConfigResponse { string serverSession = 4; }

message AnalyzePlanRequest {
  message Subject { Plan plan = 1; }
  ${SESSION} string client = 3; Subject schemaOf = 4; string serverSession = 17;
}
message AnalyzePlanResponse {
  message Schema { Type type = 1; }
  Schema schema = 2;
}

message ExecutePlanRequest {
  message Switch { bool isOn = 1; }
  message Option { Switch reattachable = 1; }
  ${SESSION} Plan plan = 3; string client = 4; repeated Option options = 5; string operation = 6;
  string serverSession = 8;
}
message ExecutePlanResponse {
  message Batch { uint64 rowCount = 1; bytes ipc = 2; uint64 firstRow = 3; }
  message KeepResult { Relation.Kept kept = 1; }
  Batch batch = 2; string id = 13; Nothing complete = 14; KeepResult keepResult = 19;
}
message ReattachExecuteRequest {
  ${SESSION} string operation = 3; string client = 4; string after = 5; string serverSession = 6;
}
message ReleaseExecuteRequest {
  ${SESSION} string operation = 3; string client = 4; Nothing all = 5; string serverSession = 7;
}
message InterruptRequest {
  ${SESSION} string client = 3; int32 by = 4; string operation = 6; string serverSession = 7;
}
message InterruptResponse { repeated string operations = 2; }
message ReleaseSessionRequest { ${SESSION} string client = 3; }

message Status {
  message Facts { map<string, string> facts = 3; }
  message Detail { string type = 1; bytes value = 2; }
  repeated Detail details = 3;
}
`

export const INTERRUPT_BY_OPERATION = 3
export const WRITE_MODES = { append: 1, overwrite: 2 }

/** The message with which each method answers. */
export const ANSWERS = {
  Config: 'ConfigResponse',
  AnalyzePlan: 'AnalyzePlanResponse',
  ExecutePlan: 'ExecutePlanResponse',
  ReattachExecute: 'ExecutePlanResponse',
  ReleaseExecute: 'Nothing',
  Interrupt: 'InterruptResponse',
  ReleaseSession: 'Nothing',
}

export type Method = keyof typeof ANSWERS

export interface Relation {
  read?: { files: { format: string; options: Record<string, string>; paths: string[] } }
  sql?: { text: string }
  local?: { ipc: Uint8Array }
  range?: { start: number; end: number; step: number; partitions: number }
  gather?: { input: Relation; partitions: number; shuffles: boolean }
  byKey?: { input: Relation; keys: { column: { name: string } }[]; partitions?: number }
  map?: { input: Relation; function: object }
  kept?: { id: string }
}

export type Plan = { query: Relation } | { command: object }

export interface SparkType {
  /** Missing for a type that we lack. In capitals, it is our name for it. */
  kind?: string
  decimal?: { scale: number; precision: number }
  text?: { collation: string }
  list?: { element: SparkType }
  struct?: { members: { name: string; type: SparkType }[] }
  map?: { key: SparkType; value: SparkType }
}

export interface Response {
  id: string
  batch?: { rowCount: unknown; ipc: Uint8Array; firstRow: unknown }
  complete?: object
  keepResult?: { kept: { id: string } }
}

let parsed: Protobuf.Root | undefined

export const messages = (protobuf: typeof Protobuf) => (parsed ??= protobuf.parse(MESSAGES, { keepCase: true }).root)
