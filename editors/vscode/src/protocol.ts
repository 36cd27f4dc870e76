export * from "../../../protocol/afterpass";
