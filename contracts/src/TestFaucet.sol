pragma solidity 0.8.39;

import {Address} from "@openzeppelin/contracts/utils/Address.sol";

/// For a devnet: it makes many calls in one transaction, for anyone.
contract TestFaucet {
    struct Call {
        address to;
        bytes data;
    }

    function relay(Call[] calldata calls) external {
        for (uint256 i = 0; i < calls.length; ++i) {
            Address.functionCall(calls[i].to, calls[i].data);
        }
    }
}
