/** Something the user should know about a result. The message names the cause and, where there is one, the fix. */
export interface Problem {
  code: string;
  message: string;
}
