// The engine, as a front end sees it. A session is one open profile: it owns all that has been worked out about it, and
// answers in the plain values of server/api/. Functions are named by the ids that the same session gave out.

import { RULE_IDS } from "../analysis/analysis";
import { DEFAULT_LINE_SIZE } from "../api/constants";
import type { Answer, Explanation } from "../api/explain";
import type { DeclaredFieldCost, Fields } from "../api/fields";
import type { FunctionListing, InstructionInfo, ListingPreview, ValueUse } from "../api/listing";
import type { Sharing, Tiers, TiersQuery } from "../api/memory";
import type { Origin, SearchPaths, Narrowing } from "../api/opening";
import type { Overview, OverviewOptions, QuickOverview } from "../api/overview";
import type {
  ChosenFunction,
  FunctionId,
  FunctionKey,
  FunctionRef,
  FunctionRow,
  ProfileIdentity,
  ProfileInfo,
  Top,
  TopOptions,
  View,
} from "../api/profile";
import type { Remarks } from "../api/remarks";
import type {
  CodePlace,
  CurrentLine,
  FoundCopies,
  FoundPlaces,
  SourceCalls,
  SourceCursor,
  SourceFunctionCosts,
  SourceHeat,
  SourceLine,
} from "../api/source";
import type { CallersAndCallees, Stacks, StackSamples } from "../api/stacks";
import type { Timeline, Waiting } from "../api/timeline";
import type { ElfAddress } from "../base/address";
import type { Problem } from "../base/problem";
import type { Task } from "../base/task";
import { openNarrowed, openProfile } from "../measure/runs/openProfile";
import { whyNoCode } from "../profile/annotation";
import { type Choice, chooseFunction, chooseHottest } from "../profile/lookup";
import type { ProfiledFunction } from "../profile/module";
import { Profile } from "../profile/profile";
import { chooseOnStacks, requireCallGraph } from "../profile/stacks/choice";
import { chooseUnrecorded } from "../profile/unrecorded";
import { compareProfiles, type CompareOptions, type ProfileComparison } from "./compare/profileComparison";
import { explanationOf } from "./explain/explain";
import { waitingOf } from "./explain/waits";
import { FieldCosts } from "./fields/fields";
import { Answers } from "./functions/answers";
import { instructionInfo, usesOfFlags, usesOfRegister } from "./functions/instructions";
import { functionWithKey, keyOf } from "./functions/keys";
import { Listings } from "./functions/listings";
import { hotFunctions, rowOf, topOf } from "./functions/top";
import { Memory } from "./memory/memory";
import { functionScope, scopeAt, scopesAround, WHOLE_RECORDING } from "./memory/scopes";
import { requireLoads } from "./memory/tiers";
import { hasBuild, identityOf } from "./open/identity";
import { OpenProfile } from "./open/openProfile";
import { overviewOf, quickOverviewOf } from "./overview/overview";
import { CompilerRemarks } from "./remarks/remarks";
import { copiesOf } from "./sources/copies";
import type { Documents } from "./sources/documents";
import { Sources } from "./sources/sources";
import { callersOf } from "./stacks/callers";
import { stackSamplesOf } from "./stacks/samples";
import { stacksOf } from "./stacks/stacks";
import { timelineOf } from "./time/timeline";
import { needsStacks } from "./functions/needsStacks";

export { RULE_IDS };
export type { ProfileComparison };
export { preloadCapstone as preloadDisassembler } from "../isa/capstone";
export { preloadLoops as preloadCounting } from "../read/perf/repeats/loop";
export { requireKnownCore } from "./open/cores";
export { Documents } from "./sources/documents";

type EventChoice = Pick<View, "event">;

export class Session {
  private readonly open: OpenProfile;
  private readonly answerCache: Answers;
  private readonly listings: Listings;
  private readonly sources: Sources;
  private readonly memory: Memory;
  private readonly remarks: CompilerRemarks;
  private readonly fieldCosts: FieldCosts;
  private knownTimeline?: Timeline;

  static async open(origin: Origin, task: Task = {}): Promise<Session> {
    return new Session(await openProfile(origin.path, origin, task));
  }

  /** A program or library on its own, to be analysed with no recording. */
  static ofProgram(path: string, search: SearchPaths = {}): Session {
    return new Session(Profile.ofProgram(path, search));
  }

  /** Front ends never use `profile`: it is for the `Measurer`, which builds and runs the same program again. */
  constructor(readonly profile: Profile) {
    this.open = new OpenProfile(profile);
    this.answerCache = new Answers(this.open);
    this.listings = new Listings(this.open, this.answerCache);
    this.sources = new Sources(this.open);
    this.memory = new Memory(this.open);
    this.remarks = new CompilerRemarks(this.open);
    this.fieldCosts = new FieldCosts(this.open, (line) => this.currentLine(line));
  }

  /** A session of its own, which counts only some processes or threads, or a stretch of time. */
  async narrowedTo(choice: Narrowing, task: Task): Promise<Session> {
    return new Session(await openNarrowed(this.profile, choice, task));
  }

  close(): void {
    this.profile.close();
  }

  // The whole profile.

  identity(): ProfileIdentity {
    return identityOf(this.profile);
  }

  /** Whether it ran the very code that this file has now. */
  hasBuild(program: string): boolean {
    return hasBuild(this.profile, program);
  }

  info(view: EventChoice = {}): ProfileInfo {
    return this.open.info(this.open.eventOf(view));
  }

  /** What is known so far: binaries and their debug info are read when they are first needed. */
  problems(): Problem[] {
    return this.profile.problems;
  }

  top(view: EventChoice = {}, options: TopOptions = {}): Top {
    return topOf(this.open, this.open.eventOf(view), options);
  }

  /** The functions with code that are hot in time, or in the chosen event. */
  hotFunctions(view: EventChoice): FunctionRef[] {
    const hot = hotFunctions(this.profile, this.profile.mainEvent, this.open.eventOf(view));
    return hot.map((subject) => this.open.handles.ref(subject));
  }

  quickOverview(view: View, limit: number): QuickOverview {
    return quickOverviewOf(this.open, view, limit);
  }

  overview(view: View, options: OverviewOptions, task: Task = {}): Promise<Overview> {
    const { open, answerCache, listings, memory } = this;
    const timeline = (its: Task): Promise<Timeline | undefined> => this.timeline(its);
    return overviewOf({ open, answers: answerCache, listings, memory, timeline }, view, options, task);
  }

  /** It reads the recording again, once. Undefined if the samples have no times. */
  async timeline(task: Task = {}): Promise<Timeline | undefined> {
    return (this.knownTimeline ??= await timelineOf(this.open, task));
  }

  /** Where its threads slept. */
  waiting(): Waiting {
    return waitingOf(this.profile, this.open.handles);
  }

  /** What limits the program, or one function of it. */
  async explain(view: View, id?: FunctionId, task: Task = {}): Promise<Explanation> {
    const subject = id === undefined ? undefined : this.subject(id);
    const { profile, answers } = await explanationOf(
      this.open,
      this.open.analyses.inTurns(view, task),
      subject,
    );
    return { profile, answers: answers.map((answer) => this.remarks.citedIn(answer)) };
  }

  /** The program's answers, for a screen that opens with them. None where the recording has no measure of time. */
  async answers(view: View, task: Task = {}): Promise<Answer[]> {
    return this.listings.eachInSyntax(await this.answerCache.ofProgram(view, task), view);
  }

  /** Throws a `UserError` if the two measure nothing alike. */
  compareWith(baseline: Session, options: CompareOptions): Promise<ProfileComparison> {
    return compareProfiles(baseline.open, this.open, this.sources, options);
  }

  // Finding a function.

  /** `query` is a name or an address. With none, it is the hottest function that has code. */
  findFunction(query: string | undefined, view: EventChoice = {}): ChosenFunction {
    const [{ profile }, event] = [this, this.open.eventOf(view)];
    if (query === undefined) return this.chosen(chooseHottest(profile, event));
    return this.chosen(
      profile.isRecorded ? chooseFunction(profile, query, event) : chooseUnrecorded(profile, query),
    );
  }

  /** The same among all functions on call stacks, which may have no samples of their own. */
  findOnStacks(query: string | SourceCursor | undefined, view: EventChoice = {}): ChosenFunction {
    const event = this.open.eventOf(view);
    const graph = requireCallGraph(this.profile, event);
    const inSource =
      typeof query === "object" ? this.sources.callsOf(query.path, event)?.functionAt(query.line) : undefined;
    return this.chosen(
      inSource ?? chooseOnStacks(graph, typeof query === "string" ? query : undefined, event),
    );
  }

  /** The function at an address of the binary that holds `neighbour`. */
  functionAt(address: ElfAddress, neighbour: FunctionId): FunctionRef | undefined {
    const { module } = this.subject(neighbour);
    const routine = module.binary?.routineAt(address);
    return routine && this.open.handles.ref(module.functionOf(routine));
  }

  keyOf(id: FunctionId): FunctionKey & { title: string } {
    return keyOf(this.profile, this.subject(id));
  }

  functionWithKey(key: FunctionKey): FunctionRef {
    return this.open.handles.ref(functionWithKey(this.profile, key));
  }

  // One function.

  row(id: FunctionId): FunctionRow {
    return rowOf(this.open, this.subject(id));
  }

  whyNoCode(id: FunctionId): string {
    return whyNoCode(this.subject(id));
  }

  /** Reads the call stacks that were put off, unless they could add nothing to the listing of what `findFunction` gives. */
  async readStacksFor(name: string | undefined, view: View, task: Task): Promise<void> {
    if (!this.profile.recording.readStacks) return;
    const subject = this.subject(this.findFunction(name, view).function.id);
    if (await needsStacks(this.open, subject, view)) await this.profile.readStacks(task);
  }

  async listing(id: FunctionId, view: View): Promise<FunctionListing> {
    const listing = await this.listings.of(this.subject(id), view);
    const answers = listing.answers.map((answer) => this.remarks.citedIn(answer));
    return { ...listing, answers, remarks: this.remarks.of(this.subject(id)) };
  }

  /**
   * Compiles the function's file again, by the build of the project in `folder`, which the user must trust. Its listing and its
   * answers have the remarks from then on.
   */
  async fetchRemarks(id: FunctionId, folder: string, view: View, task: Task = {}): Promise<Remarks> {
    const { calls } = await this.listings.of(this.subject(id), view);
    const costly = calls.flatMap(({ index, isNotable }) => (isNotable ? index : []));
    return this.remarks.fetch(this.subject(id), costly, folder, view, task);
  }

  /** The listing without its analysis. Undefined unless waiting for that would be felt. */
  preview(id: FunctionId, view: View): Promise<ListingPreview | undefined> {
    return this.listings.preview(this.subject(id), view);
  }

  async instruction(id: FunctionId, index: number, view: View): Promise<InstructionInfo> {
    return instructionInfo(await this.open.analyses.of(this.subject(id), view), index);
  }

  /** Follows the register at a `column` of an instruction's operands, or else the flags. Undefined if none stands there. */
  async valueUses(
    id: FunctionId,
    index: number,
    column: number | undefined,
    view: View,
  ): Promise<ValueUse[] | undefined> {
    const analyzed = await this.open.analyses.of(this.subject(id), view);
    const code = await this.listings.disassembly(analyzed, view.syntax);
    return column === undefined
      ? usesOfFlags(analyzed, code, index)
      : usesOfRegister(analyzed, code, index, column);
  }

  // Call stacks.

  /** Undefined if the event has none. */
  stacks(view: EventChoice = {}): Stacks | undefined {
    return stacksOf(this.profile, this.open.eventOf(view));
  }

  callers(id: FunctionId, view: EventChoice = {}): Promise<CallersAndCallees> {
    return callersOf(this.open, this.subject(id), this.open.eventOf(view));
  }

  stackSamples(): StackSamples {
    return stackSamplesOf(this.open);
  }

  // Loads and stores.

  /** Struct types and their fields by cost. */
  fields(view: View, task: Task = {}, lineSize = DEFAULT_LINE_SIZE): Promise<Fields> {
    return this.fieldCosts.byType(view, task, lineSize);
  }

  /** The fields that a source line declares and that sampled code touches, costliest first. */
  async fieldsDeclaredAt(cursor: SourceCursor, view: View, task: Task = {}): Promise<DeclaredFieldCost[]> {
    const mayDeclare = this.sources.documents.at(cursor.path).mayDeclareField(cursor.line);
    return mayDeclare ? this.fieldCosts.declaredAt(cursor, view, task) : [];
  }

  /** Undefined if the recording has no data addresses. */
  sharing(task: Task = {}, lineSize?: number): Promise<Sharing | undefined> {
    return this.memory.sharing(task, lineSize);
  }

  /** Throws a `UserError` unless the recording says where its loads got their data. */
  requireLoads(): void {
    requireLoads(this.profile);
  }

  async tiers({ function: id, address }: TiersQuery, task: Task = {}): Promise<Tiers> {
    if (id === undefined) return this.memory.tiers(WHOLE_RECORDING, task);
    const subject = this.subject(id);
    const scope = address
      ? scopeAt(await this.open.analyses.of(subject, {}), address)
      : functionScope(subject);
    return this.memory.tiers(scope, task);
  }

  /** From some instructions out to the whole recording. `line` names the source line that they make up, if they do. */
  async tiersAround(
    place: { function: FunctionId; addresses: ElfAddress[]; line?: string } | undefined,
    view: View,
    task: Task,
  ): Promise<Tiers[]> {
    const analyzed = place && (await this.open.analyses.of(this.subject(place.function), view));
    return this.memory.nestedTiers(
      place && analyzed ? scopesAround(analyzed, place.addresses, place.line) : [],
      task,
    );
  }

  // Source files. Paths and lines are those of the text that the user has now.

  /** From now on, text comes from an editor, and not only from the disk. */
  follow(documents: Documents): void {
    this.sources.documents = documents;
  }

  currentLine(line: SourceLine): CurrentLine | undefined {
    return this.sources.currentLine(line);
  }

  /** The same for a file on this machine that no result has named. */
  currentLineIn(path: string, line: number): CurrentLine | undefined {
    const file = this.profile.sources.open(path);
    return file && this.currentLine({ file: path, line, source: this.open.handles.found(file) });
  }

  sourceHeat(path: string, view: View): Promise<SourceHeat> {
    return this.sources.heatOf(path, view).byLine();
  }

  sourceFunctions(path: string, view: View): SourceFunctionCosts {
    return this.sources.heatOf(path, view).byFunction();
  }

  /** Undefined if the event has no call stacks. */
  sourceCalls(path: string, view: EventChoice): SourceCalls | undefined {
    return this.sources.callsOf(path, this.open.eventOf(view))?.describe();
  }

  /** Where the function at a line has samples, hottest first. None outside a function. It needs no analysis. */
  placesAt({ path, line }: SourceCursor, view: View): CodePlace[] {
    return this.sources.heatOf(path, view).placesAt(line);
  }

  findPlaces(cursor: SourceCursor, view: View): Promise<FoundPlaces> {
    return this.sources.heatOf(cursor.path, view).findPlaces(cursor);
  }

  /** The same where there is no recording. */
  findCopies(cursor: SourceCursor): FoundCopies {
    const document = this.sources.documents.at(cursor.path);
    return copiesOf(this.open, this.sources.lineMaps, document, document.requireFunction(cursor));
  }

  private subject(id: FunctionId): ProfiledFunction {
    return this.open.handles.function(id);
  }

  private chosen({ subject, problems }: Choice): ChosenFunction {
    return { function: this.open.handles.ref(subject), problems };
  }
}
