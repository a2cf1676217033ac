// A page as a Word or an Excel file. This is a bundle of its own, since its libraries are large.

export { renderExcel } from "./excel";
export { renderWord } from "./word";
